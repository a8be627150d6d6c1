//! What a run stores: versioned events, their JSONL file, file contents and the run's manifest.
//!
//! Everything here is a stored format (see `docs/run-folder.md`). A change that an older reader would
//! misread needs a new [`FORMAT`] and a migration.

mod blobs;
mod error;
mod event;
mod files;
mod folder;
mod forks;
mod grade;
mod jsonl;
mod manifest;
mod named;
mod own_results;
mod own_tools;
mod reply;
mod rubric;
mod spend;
mod stages;
mod states;
mod task;
mod text;
mod trace;

pub use blobs::{Blobs, Contents, Hash};
pub use error::{Error, Result, Unavailable};
pub use event::{
    EPISODE_LANE, Event, Gap, ItemState, JudgedCorrection, Judgement, MAIN_LANE, Malformed, ModelCall, Phase,
    Plan, PlanItem, Progress, Prompt, Record, RunBy, Stage, StageGrade, Start, Status, Step, Stop, Totals,
};
pub use files::{Change, Entry, FileKind, Tree, below, below_workspace, changed_tree, net_changes, undone};
pub use folder::{RunFolder, RunLock, write_atomically};
pub use forks::ForkSeries;
pub use grade::{AnswerScore, Grade, Part, TargetTally, TestTally};
pub use jsonl::TraceWriter;
pub use manifest::{
    Arm, DecisionRule, Direction, EpisodeKey, Experiment, Hypothesis, Machine, Manifest, Shard, Stopping,
};
pub use own_results::{has_failed, own_words, refusal};
pub use own_tools::{
    SCRIPTED_UPDATE, Todo, ToolKind, is_on_plan_file, is_planning, is_planning_tool, plain_tool_name,
    todo_list,
};
pub use reply::{Reply, ToolCall, Usage};
pub use rubric::{RubricResult, StatementVerdict, Support};
pub use stages::StageTrace;
pub use states::{GradedOn, State, StateGrades};
pub use task::{ContractItem, Place, Size, StageFacts, Suite, TaskFacts};
pub use text::{Decoded, MOST_NAMES, decode, is_binary, read_text, read_text_up_to, some_of};
pub use trace::Trace;

/// The version of `run.json` and of traces that this build writes, and the newest that it reads.
pub const FORMAT: u32 = 2;

//! The matrix of episodes: scheduling, resuming, run-wide limits, scripted models and the judge.

mod answer_judge;
mod arm_files;
mod arms;
mod attempt;
mod dry_run;
mod episode;
mod errors;
mod folder;
mod forecast;
mod loopback;
mod models;
mod nightly;
mod observer;
mod outside;
mod pool;
mod preparing;
mod proof;
mod ready_task;
mod ready_tasks;
mod run;
mod schedule;
mod selection;
mod settings;
mod spec;
mod stages;
mod stored;
mod transplant;
mod writer;

pub use answer_judge::AnswerJudge;
pub use dry_run::{DryRun, dry_run};
pub use folder::LATEST;
pub use forecast::{ArmForecast, Forecast, dollars};
pub use nightly::{JoinedNight, NightPlan, Nightly};
pub use observer::{Observer, Update};
pub use outside::{ListedAgent, list_agents};
pub use pool::Ending;
pub use proof::{prove_prepared, prove_tasks};
pub use run::Runner;
pub use selection::select_tasks;
pub use settings::{
    DecideChoice, Dollars, Margin, Note, Preset, SandboxChoice, Seconds, Settings, ShardChoice,
    Size as ByteSize,
};
pub use stored::curve::grade_states;
pub use stored::fork::{ForkPreview, Forker, Origin, Steps, preview_forks};
pub use stored::judge::judge_again;
pub use stored::merge::merge;
pub use stored::regrade::regrade;
pub use writer::Writer;

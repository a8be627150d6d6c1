//! Task files and grading. `docs/tasks.md` and `docs/grading.md` describe them for users.

mod action;
mod answer;
mod check;
mod checkouts;
mod command_line;
mod discover;
mod fixture;
mod image;
mod judging;
mod mcp;
mod overlays;
mod paths;
mod prepared;
mod reference_plan;
mod repository;
mod spec;
mod stages;
mod task;
mod verify;
mod yaml;

pub use answer::{Judge, Judging, NoGrade, Question};
pub use command_line::CommandLine;
pub use discover::{discover, is_task_file, walk};
pub use mcp::McpServer;
pub use overlays::{ANSWER, reserved_paths};
pub use phasebench_trace::read_text;
pub use prepared::{Prepared, Solution};
pub use spec::Name;
pub use task::Task;
pub use verify::Verdict;
pub use yaml::{TextOr, nearest, parse_yaml, read_yaml, to_yaml};

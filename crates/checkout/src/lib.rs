//! A task's files and their changes.
//!
//! A [`Source`] is fetched into a folder. That folder and some [`Overlay`]s make a [`Snapshot`], and each
//! episode gets a [`Workspace`] from it, whose commands run in a [`Sandbox`] with an [`Environment`].
//!
//! Nothing in a checkout is trusted, least of all its `.git`. `docs/sandbox.md` has the guarantees.

mod cache;
mod changes;
mod diagnose;
mod environment;
mod files;
mod git;
mod image;
mod keys;
mod limits;
mod opened;
mod overlay;
mod own_files;
mod program;
mod refusal;
mod snapshot;
mod source;
mod workspace;

pub use cache::{Cache, Notify};
pub use diagnose::{Finding, diagnose, diagnose_images};
pub use environment::{Additions, Environment, EnvironmentSpec, ImageSpec, SHIPPED_PYTHON, Service};
pub use files::Selection;
pub use git::{patch, text_patch};
pub use image::{BuildContext, ImageSource, ImageStore, StoredImage, parse_size};
pub use opened::Opened;
pub use overlay::Overlay;
pub use own_files::OwnFiles;
pub use phasebench_disk::Scratch;
pub use phasebench_sandbox::{
    CommandLimits, HostedProgram, Lost, Output, Overgrown, Printed, Quota, Sandbox, SandboxKind, Served,
    quoted,
};
pub use program::{Program, ProgramSpec, hash_program_files};
pub use refusal::Refusal;
pub use snapshot::{Snapshot, hash_folder, hash_folder_without};
pub use source::Source;
pub use workspace::{SavedWorkspace, Workspace};

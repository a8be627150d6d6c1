//! Where commands run.
//!
//! A [`Sandbox`] is a way to confine them that works on this machine. Given a [`Spec`] of what they may see, it
//! opens a [`Session`], which is all that a checkout knows of it. `docs/sandbox.md` has the guarantees.

mod access;
mod bash;
mod bwrap;
mod capture;
mod clock;
mod container;
mod cores;
mod engine;
mod etc;
mod hosted;
mod image_host;
mod inherited;
mod kind;
#[cfg(target_os = "linux")]
mod landlock;
mod launch;
mod layout;
mod lent;
mod limits;
mod load;
mod local;
mod marked;
mod mounted;
#[cfg(target_os = "linux")]
mod namespaces;
mod policy;
#[cfg(target_os = "linux")]
mod port;
mod process;
mod root;
mod sandbox;
mod seatbelt;
mod served;
mod session;
mod shell;
mod spec;
mod table;
mod tree;
mod uplink;
mod users;
mod watchdog;

pub use access::is_system_path;
pub use bash::quoted;
pub use cores::Sharing;
pub use engine::{Engine, ImageDetails};
pub use hosted::{HostedProgram, Printed};
pub use image_host::ImageHost;
pub use kind::SandboxKind;
pub use layout::{WORKSPACE, checkout_in};
pub use limits::{CommandLimits, Overgrown, Quota};
pub use load::Lost;
pub use process::Process;
pub use root::{Root, disk_bytes, forget_unused_saves, unpack};
pub use sandbox::Sandbox;
pub use served::Served;
pub use session::{Output, Program, Session, ShellCommand, Spawn};
pub use spec::{Network, Spec, expand, redis_socket};
pub use users::remove_image_files;

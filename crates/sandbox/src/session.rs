//! All that a checkout asks of the place where its commands run.

use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use futures::future::BoxFuture;

use crate::cores::Sharing;
use crate::load::Lost;
use crate::process::{Process, Streams};

/// The processes of one checkout. Dropping a session stops it.
pub trait Session: Send + Sync {
    /// Begins to start, so that it comes up while a model thinks. Otherwise the first command starts it.
    /// A failure may show only with that command.
    fn start(&mut self) -> Result<()>;

    /// Where this process finds the checkout. In an image the path must be used as it is, never made canonical.
    fn checkout(&self) -> PathBuf;

    /// Runs a command in a fresh bash at the top of the checkout. What it leaves in the background lives on.
    /// It waits for a free core, and only its own time counts toward its timeout. Cancelling this ends it.
    ///
    /// Fails with [`Overgrown`](crate::Overgrown) if the checkout fills its share of the disk, and with
    /// [`Unavailable`](phasebench_trace::Unavailable) if the disk runs out before that.
    fn run<'a>(&'a mut self, command: ShellCommand<'a>) -> BoxFuture<'a, Result<Output>>;

    /// Readies it for an outside agent that will be spawned. Call this before anything has started.
    fn expect(&mut self, _program: &Program) -> Result<()> {
        Ok(())
    }

    /// Starts a long-lived program over the same checkout, confined apart from the commands.
    fn spawn<'a>(&'a mut self, request: Spawn<'a>) -> BoxFuture<'a, Result<Process>>;

    /// Keeps the image's files as they are now in an empty `folder`, for [`Root::saved_in`](crate::Root::saved_in).
    fn save<'a>(&'a mut self, folder: &'a Path) -> BoxFuture<'a, Result<()>>;

    /// Ends the commands' processes, and waits for that. The next command gets a new sandbox.
    fn end_processes(&mut self);

    /// Call it before the first command, if [`Self::has_jobs`] will be asked. It costs a look at every process.
    fn watch_jobs(&mut self) {}

    /// Whether anything that a command started may still be running.
    fn has_jobs(&self) -> bool {
        true
    }

    /// Ends the commands' processes and removes the checkout, without waiting for either.
    fn stop(&mut self);
}

pub struct ShellCommand<'a> {
    pub text: &'a str,
    pub timeout: Duration,
    pub sharing: Sharing,
    pub lost: Lost<'a>,
}

impl<'a> ShellCommand<'a> {
    pub(crate) fn runnable(&self) -> &'a str {
        match self.text.contains('\0') {
            true => "echo 'bash: a command cannot hold a NUL character'; exit 2",
            false => self.text,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// 128 and the signal's number if one killed it. `None` if it timed out or the sandbox ended.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    /// Stdout and stderr as they came. Of a long text, the start and the end.
    pub text: String,
}

/// An MCP server or an outside agent.
#[derive(Clone, Debug)]
pub struct Program {
    /// These words and the values of `env` may use `$CHECKOUT` and its like.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Beyond what commands may read.
    pub readable: Vec<PathBuf>,
    /// If not, it still gets the clean environment and the limits.
    pub is_confined: bool,
}

pub struct Spawn<'a> {
    pub(crate) program: &'a Program,
    /// The bash that runs the program, whose words are its arguments.
    pub(crate) script: &'static str,
    /// What the script finds in `$control/task.md`.
    pub(crate) input: Option<&'a str>,
    pub(crate) streams: Streams,
    /// The socket that is an outside agent's standard input, for where that can't be inherited.
    pub(crate) channel: Option<OwnedFd>,
}

//! The processes of a workspace.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use phasebench_sandbox::{
    HostedProgram, Lost, Output, Served, Sharing, ShellCommand, WORKSPACE, is_system_path,
};
use tokio::net::TcpListener;

use super::Workspace;
use crate::environment::needs_of;
use crate::program::Program;

impl Workspace {
    /// See [`Session::start`](phasebench_sandbox::Session::start).
    pub fn warm_up(&mut self) -> Result<()> {
        self.session.start()
    }

    /// See [`Session::watch_jobs`](phasebench_sandbox::Session::watch_jobs).
    pub fn watch_jobs(&mut self) {
        self.session.watch_jobs();
    }

    /// See [`Session::has_jobs`](phasebench_sandbox::Session::has_jobs).
    pub fn has_jobs(&self) -> bool {
        self.session.has_jobs()
    }

    /// The most that is kept of a command's output.
    pub fn output_bytes(&self) -> usize {
        self.sandbox.limits().output_bytes
    }

    pub fn has_services(&self) -> bool {
        self.environment.spec.redis.is_some()
    }

    /// See [`Session::run`](phasebench_sandbox::Session::run). Without a `timeout`, the sandbox's applies.
    pub async fn run(&mut self, command: &str, timeout: Option<Duration>) -> Result<Output> {
        self.run_in(Sharing::Shared, command, timeout, &|_| {}).await
    }

    /// As [`run`](Self::run), for a caller who keeps a clock.
    pub async fn run_timed(&mut self, command: &str, timeout: Duration, lost: Lost<'_>) -> Result<Output> {
        self.run_in(Sharing::Shared, command, Some(timeout), lost).await
    }

    /// As [`run`](Self::run), but once the sandbox's other commands have ended, and before any more start.
    pub async fn run_alone(&mut self, command: &str, timeout: Option<Duration>) -> Result<Output> {
        self.run_in(Sharing::Alone, command, timeout, &|_| {}).await
    }

    async fn run_in(
        &mut self,
        sharing: Sharing,
        text: &str,
        timeout: Option<Duration>,
        lost: Lost<'_>,
    ) -> Result<Output> {
        self.tracker.note_command(text);
        let timeout = timeout.unwrap_or(self.sandbox.limits().timeout);
        self.session.run(ShellCommand { text, timeout, sharing, lost }).await
    }

    /// Starts a server in a sandbox of its own over the same checkout. It may also read its program, that
    /// program's installation, and the files and folders that its arguments name by absolute path.
    pub async fn serve(&mut self, command: &[String], env: &BTreeMap<String, String>) -> Result<Served> {
        self.start_server(command, env, true).await
    }

    /// As [`serve`](Self::serve), with the same clean environment but no confinement.
    pub async fn serve_unconfined(
        &mut self,
        command: &[String],
        env: &BTreeMap<String, String>,
    ) -> Result<Served> {
        self.start_server(command, env, false).await
    }

    /// Prepares to run `program` over this checkout, with `input` as its standard input.
    /// The listener is on the loopback interface that the program sees.
    pub async fn host(&mut self, program: &Program, input: &str) -> Result<(HostedProgram, TcpListener)> {
        self.tracker.leave_out(program.own_files.clone());
        let launch = program.launch(self.workdir().is_some());
        HostedProgram::start(&mut *self.session, &launch, input).await
    }

    /// See [`Session::expect`](phasebench_sandbox::Session::expect).
    pub fn expect(&mut self, program: &Program) -> Result<()> {
        let launch = program.launch(self.workdir().is_some());
        self.session.expect(&launch)
    }

    async fn start_server(
        &mut self,
        command: &[String],
        env: &BTreeMap<String, String>,
        is_confined: bool,
    ) -> Result<Served> {
        let name = command.first().context("a server's `command` is empty. Name the program to run")?;
        ensure!(
            self.workdir().is_some()
                || !Path::new(name).is_absolute()
                || name.starts_with(WORKSPACE)
                || Path::new(name).is_file(),
            "{name}: no such file. Check the server's `command`"
        );
        let mut readable = needs_of(command);
        readable.retain(|path| self.workdir().is_none() || !is_system_path(path));
        let program = phasebench_sandbox::Program {
            command: command.to_vec(),
            env: env.clone(),
            readable,
            is_confined,
        };
        let (pipes, process) = Served::start(&mut *self.session, &program).await?;
        self.servers.push(process);
        Ok(pipes)
    }
}

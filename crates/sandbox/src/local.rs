//! A session that this machine's kernel confines: with bubblewrap, Landlock or Seatbelt.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use futures::future::BoxFuture;
use phasebench_disk::{At, Scratch};
use tokio::task::JoinSet;
use tracing::Instrument;

use crate::clock::wait_for_permit;
use crate::cores::Cores;
use crate::kind::SandboxKind;
use crate::launch::Launch;
use crate::layout::Layout;
use crate::lent::lend_python;
use crate::limits::Overgrown;
use crate::mounted::Mounted;
use crate::policy::Policy;
use crate::process::{Leftovers, Process};
use crate::root::Root;
use crate::session::{Output, Session, ShellCommand, Spawn};
use crate::shell::{Shell, Started};
use crate::spec::Spec;

pub(crate) struct LocalSession {
    policy: Policy,
    cores: Arc<Cores>,
    spec: Arc<Spec>,
    layout: Layout,
    /// Holds at most one.
    starting: JoinSet<Result<Shell>>,
    shell: Option<Shell>,
    watches_jobs: bool,
    /// With the files that it was mounted from.
    image: Option<(Arc<Mounted>, Root)>,
    leftovers: Leftovers,
    folder: Option<Scratch>,
}

impl LocalSession {
    pub(crate) fn new(policy: Policy, cores: Arc<Cores>, spec: Arc<Spec>, folder: Scratch) -> Self {
        let layout = Layout::new(folder.path());
        Self {
            policy,
            cores,
            spec,
            layout,
            starting: JoinSet::new(),
            shell: None,
            watches_jobs: false,
            image: None,
            leftovers: Leftovers::default(),
            folder: Some(folder),
        }
    }

    /// Makes an image the root. This blocks.
    pub(crate) fn mount(mut self, root: Root) -> Result<Self> {
        let (layers, folder) =
            root.layers().zip(self.folder.as_ref()).context("the image is not unpacked")?;
        self.image = Some((Arc::new(Mounted::new(layers, root.workdir(), folder.path())?), root));
        Ok(self)
    }

    fn mounted(&self) -> Option<&Arc<Mounted>> {
        self.image.as_ref().map(|(mounted, _)| mounted)
    }

    async fn start_shell(&self) -> Result<Shell> {
        let started = async { Shell::start(self.launch(&self.policy, &[])?).await };
        // Only what bubblewrap or the loader says of bash shows that the image's files are at fault.
        let lacks_shell = |cause: &str| ["execvp bash", "(bash: "].iter().any(|words| cause.contains(words));
        started.await.map_err(|cause| match self.image.is_some() && lacks_shell(&cause.to_string()) {
            true => Overgrown::broken_system().into(),
            false => cause,
        })
    }

    fn launch(&self, policy: &Policy, readable: &[PathBuf]) -> Result<Launch> {
        // An earlier command may have made the checkout impossible to enter.
        let root = &self.layout.root;
        fs::set_permissions(root, Permissions::from_mode(0o755)).at(root)?;
        Launch::new(policy, &self.layout, &self.spec, readable, self.mounted())
    }

    async fn run_command(&mut self, command: ShellCommand<'_>) -> Result<Output> {
        let permit = wait_for_permit(&self.cores, command.sharing, command.lost).await;
        let since = Instant::now();
        let mut notice = String::new();
        if let Some(started) = self.starting.join_next().await {
            self.shell = Some(started??);
        }
        // The shell is held here meanwhile, so that cancelling this future ends the command.
        let mut old = self.shell.take();
        let started = match &mut old {
            Some(shell) => self.begin(shell, &command).await?,
            None => None,
        };
        let (mut shell, started) = match (old, started) {
            (Some(shell), Some(started)) => (shell, started),
            (ended, _) => {
                notice = ended.map(|shell| shell.exit_notice()).transpose()?.unwrap_or_default();
                let mut shell = self.start_shell().await?;
                let started = self.begin(&mut shell, &command).await?;
                (shell, started.context("the sandbox ended as soon as it had started")?)
            }
        };
        let finished = shell.finish(started, command.timeout, permit, command.lost).await;
        tracing::debug!(
            command = command.text,
            exit = finished.as_ref().ok().and_then(|output| output.exit_code),
            timed_out = finished.as_ref().is_ok_and(|output| output.timed_out),
            seconds = since.elapsed().as_secs_f64(),
            "command ended"
        );
        let mut output = finished?;
        output.text.insert_str(0, &notice);
        self.shell = shell.is_alive().then_some(shell);
        Ok(output)
    }

    async fn begin(&self, shell: &mut Shell, command: &ShellCommand<'_>) -> Result<Option<Started>> {
        if self.watches_jobs {
            shell.count_own_processes();
        }
        shell.begin(command.runnable()).await
    }

    async fn running_shell(&mut self) -> Result<&Shell> {
        let shell = match (self.starting.join_next().await, self.shell.take()) {
            (Some(started), _) => started??,
            (None, Some(shell)) if shell.is_running() => shell,
            (None, _) => self.start_shell().await?,
        };
        Ok(self.shell.insert(shell))
    }

    async fn spawn_program(&mut self, request: Spawn<'_>) -> Result<Process> {
        let Spawn { program, script, input, streams, .. } = request;
        // An image's checkout can be reached only from inside.
        let kind =
            if program.is_confined || self.image.is_some() { self.policy.kind } else { SandboxKind::None };
        let mut launch = self.launch(&Policy { kind, ..self.policy.clone() }, &program.readable)?;
        if self.image.is_some() {
            let network = self.running_shell().await?.network().await?;
            let own =
                tempfile::tempdir_in(self.layout.control.parent().unwrap_or(&self.layout.control))?.keep();
            launch = launch.beside_commands(network, lend_python(&program.readable, &own)?);
        }
        if let Some(input) = input {
            let file = self.layout.control.join("task.md");
            fs::write(&file, input).at(&file)?;
        }
        // Its arguments may hold a server's key.
        tracing::debug!(%kind, program = program.command.first(), "starting a program");
        let arguments = program.command.iter().map(|word| launch.expand(word)).collect();
        let mut process = launch.with_variables(&program.env).spawn(script, arguments, streams).await?;
        process.leftovers = self.image.is_some().then(|| self.leftovers.clone());
        Ok(process)
    }
}

impl Session for LocalSession {
    fn start(&mut self) -> Result<()> {
        let launch = self.launch(&self.policy, &[])?;
        self.starting.spawn(Shell::start(launch).in_current_span());
        Ok(())
    }

    fn checkout(&self) -> PathBuf {
        self.mounted().map_or_else(|| self.layout.root.clone(), |mounted| mounted.checkout())
    }

    fn save<'a>(&'a mut self, folder: &'a Path) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { self.mounted().context("only an image can be saved")?.save(folder).await })
    }

    fn run<'a>(&'a mut self, command: ShellCommand<'a>) -> BoxFuture<'a, Result<Output>> {
        Box::pin(self.run_command(command))
    }

    fn spawn<'a>(&'a mut self, request: Spawn<'a>) -> BoxFuture<'a, Result<Process>> {
        Box::pin(self.spawn_program(request))
    }

    fn end_processes(&mut self) {
        self.shell = None;
    }

    fn watch_jobs(&mut self) {
        self.watches_jobs = true;
    }

    fn has_jobs(&self) -> bool {
        self.shell.as_ref().is_some_and(Shell::has_jobs)
    }

    fn stop(&mut self) {
        if let Some(Ok(Ok(unused))) = self.starting.try_join_next() {
            self.shell = Some(unused);
        }
        if let Some(shell) = &self.shell {
            shell.close_input();
        }
        let remains =
            (std::mem::take(&mut self.leftovers), self.shell.take(), self.image.take(), self.folder.take());
        // Waiting for the kernel to dismantle a sandbox would hold up other episodes.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || drop(remains));
        }
    }
}

impl Drop for LocalSession {
    fn drop(&mut self) {
        self.stop();
    }
}

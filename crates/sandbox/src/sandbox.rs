//! Chooses how commands are confined.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use phasebench_disk::{At, MIB, Scratch};
use phasebench_trace::Unavailable;
use tokio::sync::OnceCell;

use crate::access::real_path;
use crate::bwrap;
use crate::container::ContainerSession;
use crate::cores::{Cores, available_cores};
use crate::etc::EtcFiles;
use crate::image_host::ImageHost;
use crate::inherited::{raise_open_file_limit, stop_passing_on_ignored_signals};
use crate::kind::SandboxKind;
use crate::launch::Launch;
use crate::layout::Layout;
use crate::limits::{CommandLimits, Quota};
use crate::local::LocalSession;
use crate::policy::Policy;
use crate::root::Root;
use crate::session::Session;
use crate::shell::Shell;
use crate::spec::Spec;

const LEAST_MEMORY_BYTES: u64 = 16 * MIB;

/// A way to confine commands that has been seen to work on this machine.
#[derive(Clone, Debug)]
pub struct Sandbox {
    policy: Policy,
    /// Shared with its clones, so with all of a run's commands and checks.
    cores: Arc<Cores>,
    wanted: Option<SandboxKind>,
    /// Looked for once a task has an image.
    images: Arc<OnceCell<ImageHost>>,
}

impl Sandbox {
    /// Starts the wanted sandbox to see that it works. `None` takes the strongest that does, never none at all.
    pub async fn choose(wanted: Option<SandboxKind>, limits: CommandLimits) -> Result<Self> {
        ensure!(
            limits.memory_bytes >= LEAST_MEMORY_BYTES,
            "no shell can run in {} bytes. Give --memory-limit a size such as 2GiB",
            limits.memory_bytes
        );
        raise_open_file_limit();
        stop_passing_on_ignored_signals();
        let etc = Arc::new(EtcFiles::copy()?);
        let policy = |kind| Policy {
            kind,
            limits,
            quota: Quota::default(),
            hidden: Arc::default(),
            etc: Arc::clone(&etc),
        };
        let cores = Arc::new(Cores::new(available_cores()));
        let chosen = |policy| Self { policy, cores: Arc::clone(&cores), wanted, images: Arc::default() };
        let Some(container) = wanted.filter(|kind| kind.is_container()) else {
            return Self::first_that_works(wanted, &policy).await.map(chosen);
        };
        // An outside agent is still installed on this machine, and confined meanwhile.
        let sandbox =
            chosen(Self::first_that_works(None, &policy).await.unwrap_or_else(|_| policy(container)));
        sandbox.image_host().await?;
        Ok(sandbox)
    }

    async fn first_that_works(
        wanted: Option<SandboxKind>,
        policy: &(dyn Fn(SandboxKind) -> Policy + Sync),
    ) -> Result<Policy> {
        let candidates = match wanted {
            Some(kind) => vec![kind],
            None if cfg!(target_os = "macos") => vec![SandboxKind::Seatbelt],
            None => vec![SandboxKind::Bwrap, SandboxKind::Landlock],
        };
        let scratch = Scratch::new()?;
        let layout = Layout::new(scratch.path());
        std::fs::create_dir(&layout.root).at(&layout.root)?;
        let mut failures = Vec::new();
        for kind in candidates {
            let policy = policy(kind);
            let trial =
                async { Shell::start(Launch::new(&policy, &layout, &Spec::default(), &[], None)?).await };
            match trial.await {
                Ok(_) => return Ok(policy),
                Err(cause) if cause.is::<Unavailable>() => return Err(cause),
                Err(cause) => {
                    tracing::debug!(%kind, %cause, "sandbox does not work");
                    failures.push(format!("{kind}: {cause}. {}", remedy(kind, &cause.to_string())));
                }
            }
        }
        bail!(
            "commands can't be confined. {}. Or pass --sandbox docker or podman, or --sandbox none on a machine that you can afford to lose",
            failures.join(". ")
        )
    }

    /// A place to run commands over the checkout at [`checkout_in`](crate::checkout_in)`(folder)`.
    /// It removes `folder` once its processes have ended.
    pub fn session(&self, spec: Arc<Spec>, folder: Scratch) -> Box<dyn Session> {
        Box::new(LocalSession::new(self.policy.clone(), Arc::clone(&self.cores), spec, folder))
    }

    /// How images are fetched and run. Fails if they can't be.
    pub async fn image_host(&self) -> Result<&ImageHost> {
        self.images.get_or_try_init(|| ImageHost::choose(self.policy.kind, self.wanted)).await
    }

    /// A place to run commands as the root user of a fresh copy of `root`, whose workdir is the checkout.
    pub async fn image_session(
        &self,
        spec: Arc<Spec>,
        root: &Root,
        folder: Scratch,
    ) -> Result<Box<dyn Session>> {
        let policy = self.policy.clone();
        let cores = Arc::clone(&self.cores);
        if root.layers().is_none() {
            return Ok(Box::new(ContainerSession::open(policy, cores, spec, root, folder).await?));
        }
        let session = LocalSession::new(policy, cores, spec, folder);
        let root = root.clone();
        Ok(Box::new(tokio::task::spawn_blocking(move || session.mount(root)).await??))
    }

    pub fn kind(&self) -> SandboxKind {
        self.wanted.unwrap_or(self.policy.kind)
    }

    pub fn limits(&self) -> CommandLimits {
        self.policy.limits
    }

    pub fn quota(&self) -> Quota {
        self.policy.quota
    }

    /// Makes these paths unreadable even where they lie under a folder that commands may read.
    pub fn hiding(mut self, paths: Vec<PathBuf>) -> Self {
        Arc::make_mut(&mut self.policy.hidden).extend(paths.iter().map(|path| real_path(path)));
        self
    }

    /// `None` if a session with [`Network::Own`](crate::Network::Own) gets a loopback of its own. Otherwise it
    /// shares the machine's, so that two must not run at once, and this is the remedy.
    pub fn shared_loopback(&self) -> Option<&'static str> {
        self.policy.uplink().err().filter(|_| !self.kind().is_container())
    }

    pub fn with_limits(mut self, limits: CommandLimits) -> Self {
        self.policy.limits = limits;
        self
    }

    pub fn with_quota(mut self, quota: Quota) -> Self {
        self.policy.quota = quota;
        self
    }
}

fn remedy(kind: SandboxKind, failure: &str) -> &'static str {
    match kind {
        SandboxKind::Bwrap => bwrap::remedy(failure),
        SandboxKind::Landlock => {
            "It needs Linux 5.19 or later, with landlock among the kernel's security modules"
        }
        SandboxKind::Seatbelt => "It needs macOS, and can't start inside another sandbox",
        SandboxKind::Podman | SandboxKind::Docker => "It needs its engine",
        SandboxKind::None => "It needs bash",
    }
}

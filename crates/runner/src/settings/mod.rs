//! What a user asked for, in `bench.yaml` or over it. Defaults are filled in by [`crate::spec`].

mod arm;
mod recorded;
mod values;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use phasebench_agent::{MemoryOption, Options, ToolCalls};
use phasebench_checkout::{CommandLimits, Sandbox};
use phasebench_model::{Api, ClientSettings, Origin, Origins, Price, Prices};
use phasebench_task::{McpServer, Task, TextOr, read_yaml};
use phasebench_trace::{Direction, Suite};
use serde::Deserialize;

pub(crate) use arm::{ArmSettings, is_agent_file};
pub(crate) use recorded::Recorded;
use recorded::settings;
pub(crate) use values::words;
pub use values::{DecideChoice, Dollars, Margin, Note, Preset, SandboxChoice, Seconds, ShardChoice, Size};

use crate::models::is_scripted;
use phasebench_trace::Unavailable;

const FORMAT: u32 = 1;

/// A folder of templates, or a file for each template by its name.
pub(crate) type PromptFiles = TextOr<BTreeMap<String, PathBuf>>;

settings! {
    // What an agent is given. `run.json` records these, and a replay or a fork takes them from there.
    episode {
        pub(crate) tools: Option<Vec<String>>,
        pub tool_calls: Option<ToolCalls>,
        pub step_limit: Option<NonZeroUsize>,
        pub token_limit: Option<NonZeroU64>,
        pub cost_limit: Option<Dollars>,
        pub time_limit: Option<Seconds>,
        pub command_timeout: Option<Seconds>,
        pub memory_limit: Option<Size>,
        pub output_limit: Option<NonZeroUsize>,
        pub view_limit: Option<NonZeroUsize>,
    }
    run {
        format: Option<u32>,

        pub suite: Vec<String>,
        pub task: Vec<String>,
        pub size: Vec<String>,
        pub limit: Option<NonZeroUsize>,
        pub tasks: Option<PathBuf>,
        pub preset: Option<Preset>,

        pub strategy: Vec<String>,
        pub(crate) agent: Vec<String>,
        pub model: Vec<String>,
        pub(crate) arms: Vec<ArmSettings>,
        pub(crate) prompts: Option<PromptFiles>,
        pub options: Options,
        pub(crate) hypotheses: Vec<HypothesisSettings>,
        pub(crate) mcp: BTreeMap<String, McpServer>,

        pub base_url: Option<String>,
        pub api: Option<Api>,
        pub temperature: Option<f64>,
        pub max_output_tokens: Option<NonZeroU64>,
        pub reasoning_effort: Option<String>,
        pub context_window: Option<NonZeroU64>,
        pub retries: Option<u32>,
        pub request_timeout: Option<Seconds>,
        pub prices: Option<TextOr<BTreeMap<String, Price>>>,
        pub judge: Option<String>,

        #[serde(alias = "epochs")]
        pub repeats: Option<NonZeroU32>,
        pub decide: Option<DecideChoice>,
        pub margin: Option<Margin>,
        pub like: Option<PathBuf>,
        pub jobs: Option<NonZeroUsize>,
        pub seed: Option<u64>,
        pub out: Option<PathBuf>,
        pub note: Option<Note>,
        pub shard: Option<ShardChoice>,

        pub budget: Option<Dollars>,
        pub sandbox: Option<SandboxChoice>,

        #[serde(skip)]
        pub origins: Origins,
        /// That of the settings' file.
        #[serde(skip)]
        pub(crate) folder: PathBuf,
        /// The commit that this program was built from, if that is known.
        #[serde(skip)]
        pub commit: Option<String>,
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HypothesisSettings {
    pub id: String,
    pub claim: Option<String>,
    #[serde(default)]
    pub suites: Vec<Suite>,
    pub metric: String,
    pub a: String,
    pub b: String,
    pub direction: Direction,
}

impl Settings {
    /// Paths in the file are taken from its own folder.
    pub fn read(file: &Path) -> Result<Self> {
        let mut settings: Self = read_yaml::<Option<Self>>(file)?.unwrap_or_default();
        let is_known = settings.format.is_none_or(|format| format <= FORMAT);
        ensure!(
            is_known,
            "{} has a format newer than {FORMAT}. Upgrade phasebench to use it",
            file.display()
        );
        settings.origins.base_url = Origin::File(file.to_owned());
        settings.anchor(file.parent().unwrap_or(Path::new("")));
        Ok(settings)
    }

    pub fn built_from(self, commit: Option<&str>) -> Self {
        Self { commit: commit.map(str::to_owned), ..self }
    }

    /// Strategies and agents chosen on the command line stand in place of the file's arms.
    pub fn choose_arms(&mut self, strategies: Vec<String>, agents: Vec<String>) {
        // A path that was typed is taken from the working folder, and one in the file from the file's.
        let typed = |name: &str| match std::path::absolute(name) {
            Ok(path) if is_agent_file(name) => path.to_string_lossy().into_owned(),
            _ => name.to_owned(),
        };
        self.strategy = strategies;
        self.agent = words(&agents).into_iter().map(typed).collect();
        self.arms.clear();
    }

    /// Fails if the models would not be used, since the user would then pay for others than they chose.
    pub fn choose_models(&mut self, models: Vec<String>) -> Result<()> {
        let is_free = words(&models).iter().all(|model| is_scripted(model) || model.starts_with("replay/"));
        let is_used = self.arms.is_empty() || self.arms.iter().any(|arm| arm.model.is_none());
        ensure!(
            is_free || is_used,
            "--model has no effect, as every arm names its own. Drop it, or add -s to set the arms aside"
        );
        self.model = models;
        Ok(())
    }

    fn anchor(&mut self, folder: &Path) {
        let anchor = |path: &mut PathBuf| *path = folder.join(&*path);
        let anchor_text = |path: &mut String| *path = folder.join(&*path).to_string_lossy().into_owned();
        for path in [&mut self.tasks, &mut self.out, &mut self.like].into_iter().flatten() {
            anchor(path);
        }
        for server in self.mcp.values_mut() {
            server.command.anchor(folder);
        }
        for arm in &mut self.arms {
            arm.anchor(folder);
        }
        self.folder = folder.to_owned();
        if let Some(TextOr::Text(file)) = &mut self.prices {
            anchor_text(file);
        }
        let of_arms = self.arms.iter_mut().map(|arm| (&mut arm.prompts, &mut arm.options));
        for (prompts, options) in of_arms.chain([(&mut self.prompts, &mut self.options)]) {
            match prompts {
                Some(TextOr::Text(templates)) => anchor_text(templates),
                Some(TextOr::Other(files)) => files.values_mut().for_each(anchor),
                None => {}
            }
            if let Some(path) = &mut options.plan {
                anchor(path);
            }
            if let Some(MemoryOption::File(file)) = &mut options.memory {
                anchor(file);
            }
        }
    }

    pub(crate) fn price_table(&self) -> Result<Prices> {
        match &self.prices {
            None => Ok(Prices::shipped()),
            Some(TextOr::Other(inline)) => Prices::shipped().with(inline.clone()),
            Some(TextOr::Text(file)) => Prices::shipped()
                .with(read_yaml(Path::new(file))?)
                .map_err(|error| error.context(file.clone())),
        }
    }

    pub(crate) fn job_count(&self) -> usize {
        self.jobs.map_or(4, NonZeroUsize::get)
    }

    pub(crate) fn client_settings(&self) -> ClientSettings {
        let defaults = ClientSettings::default();
        ClientSettings {
            base_url: self.base_url.clone(),
            origins: self.origins.clone(),
            api: self.api,
            temperature: self.temperature,
            max_output_tokens: self.max_output_tokens.map(NonZeroU64::get),
            reasoning_effort: self.reasoning_effort.clone(),
            retries: self.retries.unwrap_or(defaults.retries),
            request_timeout: self.request_timeout.map_or(defaults.request_timeout, |it| it.0),
            // The steps of a graph call the model side by side.
            jobs: self.job_count().saturating_mul(8),
        }
    }

    pub(crate) fn command_limits(&self) -> CommandLimits {
        let defaults = CommandLimits::default();
        CommandLimits {
            timeout: self.command_timeout.map_or(defaults.timeout, |it| it.0),
            memory_bytes: self.memory_limit.map_or(defaults.memory_bytes, |it| it.0),
            output_bytes: self.output_limit.map_or(16_000, NonZeroUsize::get),
        }
    }

    /// A working sandbox in which the private files of `tasks`, and `more`, can't be read.
    pub async fn open_sandbox(&self, tasks: &[Task], more: &[PathBuf]) -> Result<Sandbox> {
        let sandbox = Sandbox::choose(self.sandbox.and_then(|it| it.0), self.command_limits()).await;
        // The shipped tasks' solutions are packed into the binary, which may be on the PATH.
        let private = tasks
            .iter()
            .flat_map(Task::private_paths)
            .chain(more.iter().cloned())
            .chain(std::env::current_exe());
        Ok(sandbox.map_err(Unavailable::because)?.hiding(private.collect()))
    }
}

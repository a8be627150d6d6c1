//! The flags that stand over `bench.yaml`, each with its `BENCH_*` variable.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use phasebench_agent::ToolCalls;
use phasebench_model::{Api, Origin};
use phasebench_runner::{
    ByteSize, DecideChoice, Dollars, Margin, Note, Preset, SandboxChoice, Seconds, Settings, ShardChoice,
};
use phasebench_task::TextOr;

/// Copies each flag that was given to the setting of the same name.
macro_rules! override_with {
    ($flags:ident => $settings:ident: $($name:ident),+) => {
        $(if is_given(&$flags.$name) { $settings.$name = $flags.$name; })+
    };
}

fn is_given(flag: impl IntoIterator) -> bool {
    flag.into_iter().next().is_some()
}

#[derive(Args)]
pub(crate) struct ConfigFlag {
    /// The settings file [default: bench.yaml, if there is one]
    #[arg(short, long, env = "BENCH_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub(crate) fn read(&self) -> Result<Settings> {
        let usual = ["bench.yaml", "bench.yml"].into_iter().map(Path::new);
        let found: Vec<&Path> = usual.filter(|file| file.exists()).collect();
        ensure!(
            self.config.is_some() || found.len() < 2,
            "both bench.yaml and bench.yml are here. Remove one, or name one with --config"
        );
        let file = self.config.as_deref().or(found.first().copied());
        let settings = file.map_or_else(|| Ok(Settings::default()), Settings::read)?;
        Ok(settings.built_from(option_env!("PHASEBENCH_COMMIT")))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Tasks")]
pub(crate) struct TaskFlags {
    /// explore, design, implement, debug or all; a comma list [default: all]
    #[arg(long, env = "BENCH_SUITE", num_args = 1..)]
    suite: Vec<String>,
    /// Only these tasks
    #[arg(long, env = "BENCH_TASK", value_name = "ID", num_args = 1..)]
    task: Vec<String>,
    /// small, medium or large; a comma list
    #[arg(long, env = "BENCH_SIZE", num_args = 1..)]
    size: Vec<String>,
    /// A seeded sample of at most N tasks, spread over the suites
    #[arg(long, env = "BENCH_LIMIT", value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// A folder of tasks, in place of the shipped ones
    #[arg(long, env = "BENCH_TASKS", value_name = "DIR")]
    tasks: Option<PathBuf>,
    /// `article` is E1, E2, I1, I2, D1 and D2
    #[arg(long, env = "BENCH_PRESET")]
    preset: Option<Preset>,
    /// Decides the sample and the order of episodes [default: 0]
    #[arg(long, env = "BENCH_SEED", value_name = "N")]
    seed: Option<u64>,
}

impl TaskFlags {
    pub(crate) fn apply(self, settings: &mut Settings) {
        override_with!(self => settings: suite, task, size, limit, tasks, preset, seed);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Providers")]
pub(crate) struct ProviderFlags {
    /// The server to call in place of the provider's own [env: BENCH_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The wire format: chat, responses or messages [default: by provider and model]
    #[arg(long, env = "BENCH_API")]
    api: Option<Api>,
    /// Sent only if set
    #[arg(long, env = "BENCH_TEMPERATURE", value_name = "X")]
    temperature: Option<f64>,
    /// The longest reply, reasoning included
    #[arg(long, env = "BENCH_MAX_OUTPUT_TOKENS", value_name = "N")]
    max_output_tokens: Option<NonZeroU64>,
    /// Such as none, low or high; sent only if set
    #[arg(long, env = "BENCH_REASONING_EFFORT", value_name = "LEVEL")]
    reasoning_effort: Option<String>,
    /// The model's window in tokens, for compaction [default: the model's, where known]
    #[arg(long, env = "BENCH_CONTEXT_WINDOW", value_name = "N")]
    context_window: Option<NonZeroU64>,
    /// How often a failed request is sent again [default: 6]
    #[arg(long, env = "BENCH_RETRIES", value_name = "N")]
    retries: Option<u32>,
    /// How long a server may send nothing [default: 600]
    #[arg(long, env = "BENCH_REQUEST_TIMEOUT", value_name = "SECONDS")]
    request_timeout: Option<Seconds>,
    /// Prices that stand over the shipped ones
    #[arg(long, env = "BENCH_PRICES", value_name = "FILE")]
    prices: Option<String>,
    /// The most that the whole run may cost, resumes included
    #[arg(long, env = "BENCH_BUDGET", value_name = "USD")]
    budget: Option<Dollars>,
    /// Grades answers by their rubrics [default: the first model]. If named, it also counts corrections
    #[arg(long, env = "BENCH_JUDGE", value_name = "MODEL")]
    judge: Option<String>,
}

impl ProviderFlags {
    pub(crate) fn names_a_judge(&self) -> bool {
        self.judge.is_some()
    }

    pub(crate) fn apply(self, settings: &mut Settings) {
        // Read here and not by the parser, since where it was written decides whether a key goes there.
        const BASE_URL: &str = "BENCH_BASE_URL";
        settings.origins.env_file = crate::environment::from_file();
        let from_variable = || Some((std::env::var(BASE_URL).ok()?, settings.origins.of_variable(BASE_URL)));
        if let Some((url, origin)) =
            self.base_url.map(|url| (url, Origin::CommandLine)).or_else(from_variable)
        {
            settings.base_url = Some(url);
            settings.origins.base_url = origin;
        }
        override_with!(self => settings: api, temperature, max_output_tokens, reasoning_effort);
        override_with!(self => settings: context_window, retries, request_timeout, budget, judge);
        settings.prices = self.prices.map(TextOr::Text).or(settings.prices.take());
    }
}

#[derive(Args)]
#[command(next_help_heading = "This machine")]
pub(crate) struct MachineFlags {
    /// How many episodes or checks run at once [default: 4; 1 on a local model]
    #[arg(short, long, env = "BENCH_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// auto, bwrap, landlock, seatbelt, podman, docker or none [default: auto]
    #[arg(long, env = "BENCH_SANDBOX")]
    sandbox: Option<SandboxChoice>,
    /// The longest that one command may run [default: 120]
    #[arg(long, env = "BENCH_COMMAND_TIMEOUT", value_name = "SECONDS")]
    command_timeout: Option<Seconds>,
    /// The most memory that a command may use, such as 512M
    #[arg(long, env = "BENCH_MEMORY_LIMIT", value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
}

impl MachineFlags {
    pub(crate) fn apply(self, settings: &mut Settings) {
        override_with!(self => settings: jobs, sandbox, command_timeout, memory_limit);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub(crate) struct ExperimentFlags {
    /// A comma list; `bench list --strategies` shows them [default: react,plan-execute]
    #[arg(short, long, env = "BENCH_STRATEGY", num_args = 1..)]
    strategy: Vec<String>,
    /// Outside agents, such as claude-code or codex; a comma list. `bench list --agents` shows them
    #[arg(long, env = "BENCH_AGENT", value_name = "NAME", num_args = 1..)]
    agent: Vec<String>,
    /// PROVIDER/NAME, local, replay/DIR, or the scripted oracle or nop [default: a sample on local]
    #[arg(short, long, env = "BENCH_MODEL", num_args = 1..)]
    model: Vec<String>,
    /// native, text or json [default: native; json on a local model]
    #[arg(long, env = "BENCH_TOOL_CALLS", value_name = "MODE")]
    tool_calls: Option<ToolCalls>,
    /// How often each task runs under each arm; with --decide, the most rounds [default: 1; 5 with --decide]
    #[arg(long, visible_alias = "epochs", env = "BENCH_REPEATS", value_name = "N")]
    repeats: Option<NonZeroU32>,
    /// Look after each round, and stop at a verdict: overall, or for each-phase by itself
    #[arg(long, env = "BENCH_DECIDE", value_name = "HOW", num_args = 0..=1, default_missing_value = "overall")]
    decide: Option<DecideChoice>,
    /// The difference in completion that you don't care about [default: 0.10]
    #[arg(long, env = "BENCH_MARGIN", value_name = "X")]
    margin: Option<Margin>,
    /// Forecast the cost and time from this earlier run
    #[arg(long, env = "BENCH_LIKE", value_name = "DIR")]
    like: Option<PathBuf>,
    /// The run's folder. The same one again resumes it [default: results/<timestamp>]
    #[arg(short, long, env = "BENCH_OUT", value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// A remark that stands above the report's decision and under its figures
    #[arg(long, env = "BENCH_NOTE", value_name = "TEXT")]
    note: Option<Note>,
    /// Run only part I of N, counted from 1
    #[arg(long, env = "BENCH_SHARD", value_name = "I/N")]
    shard: Option<ShardChoice>,
    /// A fixed plan, in place of the planner
    #[arg(long, env = "BENCH_PLAN", value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Stop to accept, edit or reject each plan
    #[arg(long, env = "BENCH_REVIEW_PLAN", value_parser = clap::builder::BoolishValueParser::new())]
    review_plan: bool,
    /// Tool calls an episode [default: 50]
    #[arg(long, env = "BENCH_STEP_LIMIT", value_name = "N")]
    step_limit: Option<NonZeroUsize>,
    /// Tokens an episode, over all its roles
    #[arg(long, env = "BENCH_TOKEN_LIMIT", value_name = "N")]
    token_limit: Option<NonZeroU64>,
    /// Dollars an episode
    #[arg(long, env = "BENCH_COST_LIMIT", value_name = "USD")]
    cost_limit: Option<Dollars>,
    /// The agent's own time an episode
    #[arg(long, env = "BENCH_TIME_LIMIT", value_name = "SECONDS")]
    time_limit: Option<Seconds>,
    /// The most that a model is shown of one tool result [default: 16000]
    #[arg(long, env = "BENCH_OUTPUT_LIMIT", value_name = "BYTES")]
    output_limit: Option<NonZeroUsize>,
    /// The size of the opening view of the repository [default: 12000]
    #[arg(long, env = "BENCH_VIEW_LIMIT", value_name = "BYTES")]
    view_limit: Option<NonZeroUsize>,
}

impl ExperimentFlags {
    pub(crate) fn apply(self, settings: &mut Settings) -> Result<()> {
        override_with!(self => settings: tool_calls, repeats, decide, margin, like, out, note, shard);
        override_with!(self => settings: step_limit, token_limit, cost_limit, time_limit, output_limit, view_limit);
        if is_given(&self.strategy) || is_given(&self.agent) {
            settings.choose_arms(self.strategy, self.agent);
        }
        settings.options.plan = self.plan.or(settings.options.plan.take());
        if self.review_plan {
            settings.options.ask_for_review();
        }
        if is_given(&self.model) { settings.choose_models(self.model) } else { Ok(()) }
    }
}

//! `run.json`: what was run, fixed before the first episode.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Hash, Suite, TaskFacts, named_values};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// RFC 3339, in UTC.
    pub created: String,
    /// What its author wants every reader to know. It changes no result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub machine: Machine,
    /// The part of the experiment that this folder holds, if not all of it.
    pub shard: Option<Shard>,
    /// If other harnesses ran the episodes: the name of the file that each came from, by episode id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imported: BTreeMap<String, String>,
    /// Where `--decide` stopped early: the rounds that each arm ran on each suite.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stopped_after: BTreeMap<String, BTreeMap<Suite, u32>>,
    #[serde(flatten)]
    pub experiment: Experiment,
}

/// Where the run began.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// Such as `linux x86_64`.
    pub platform: String,
    /// `bwrap`, `landlock`, `seatbelt`, `podman`, `docker` or `none`.
    pub sandbox: String,
    /// `phasebench`, a local model's `engine`, and what fetched and ran any `images`.
    pub versions: BTreeMap<String, String>,
    /// The commit of each build of phasebench that ran episodes here, the first one first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
    /// The `--base-url`, without anything secret.
    pub server: Option<String>,
    /// Where the tasks were, unless they are the shipped ones. Only grading again needs it.
    pub tasks_folder: Option<PathBuf>,
}

impl Machine {
    /// Stands for a build whose commit was not recorded.
    pub const UNKNOWN_COMMIT: &str = "unknown";

    /// Never empty.
    pub fn builds(&self) -> Vec<String> {
        if self.commits.is_empty() { vec![Self::UNKNOWN_COMMIT.to_owned()] } else { self.commits.clone() }
    }
}

/// Everything that affects results. Resumed runs and shards must agree on all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub repeats: u32,
    pub seed: u64,
    #[serde(default)]
    pub decision: DecisionRule,
    /// Resolved settings under their names in `bench.yaml`, such as `step_limit` and `tool_calls`.
    pub settings: BTreeMap<String, Value>,
    /// What the models were told of each built-in tool. Empty where that is not known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, Value>,
    pub arms: Vec<Arm>,
    /// The user's own, beside the built-in ones.
    pub hypotheses: Vec<Hypothesis>,
    /// Sorted by id.
    pub tasks: Vec<TaskFacts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionRule {
    /// The difference in completion that the user doesn't care about.
    pub margin: f64,
    /// With it, the run is looked at after each round, and `repeats` is the most rounds.
    pub decide: Option<Stopping>,
}

impl Default for DecisionRule {
    fn default() -> Self {
        Self { margin: 0.1, decide: None }
    }
}

named_values!(
    /// Which verdict ends a run.
    Stopping, "way to decide": Overall = "overall", EachPhase = "each-phase"
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub name: String,
    pub strategy: String,
    /// The model that really ran.
    pub model: String,
    /// The model is `oracle` or `nop`: say so wherever it shows, and give it no verdicts.
    pub scripted: bool,
    /// Only those that differ from the defaults. `memory` among them means that episodes are not independent.
    pub options: BTreeMap<String, Value>,
    /// By template name.
    pub prompts: BTreeMap<String, Hash>,
}

/// The claim that on these suites arm `a` has a higher or lower `metric` than arm `b`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hypothesis {
    pub id: String,
    pub claim: String,
    /// Empty means all.
    pub suites: Vec<Suite>,
    /// A metric of `comparisons.csv`.
    pub metric: String,
    /// An arm's name, or a strategy that one arm of each model has.
    pub a: String,
    pub b: String,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Higher,
    Lower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// One task under one arm, once.
#[derive(Clone, Copy, Debug)]
pub struct EpisodeKey<'a> {
    pub task: &'a TaskFacts,
    pub arm: &'a Arm,
    /// Counted from 1.
    pub repeat: u32,
}

impl EpisodeKey<'_> {
    /// The name of the episode's folder.
    pub fn id(&self) -> String {
        format!("{}.{}.{}", folder_safe(&self.task.id), folder_safe(&self.arm.name), self.repeat)
    }
}

/// Keeps a plain name as it is. Any other gets a hash too, so that two names never share a folder.
fn folder_safe(name: &str) -> String {
    const LONGEST: usize = 80;
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if name.len() <= LONGEST && name.chars().all(plain) && !name.starts_with('-') {
        return name.to_owned();
    }
    let readable: String =
        name.chars().map(|c| if plain(c) || c.is_alphanumeric() { c } else { '_' }).collect();
    let readable = &readable[..readable.floor_char_boundary(LONGEST)];
    format!("{}+{}", readable.trim_start_matches('-'), Hash::of(name).short())
}

impl Manifest {
    /// This folder's tasks. Shards take turns, so that a task's arms and repeats stay together.
    pub fn tasks(&self) -> impl Iterator<Item = &TaskFacts> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        self.experiment.tasks.iter().skip(index.saturating_sub(1)).step_by(count.max(1))
    }

    /// Every episode that this folder holds when it is whole, by task, then arm, then repeat.
    pub fn episodes(&self) -> impl Iterator<Item = EpisodeKey<'_>> {
        let matrix = self.tasks().flat_map(move |task| {
            self.experiment.arms.iter().flat_map(move |arm| {
                (1..=self.rounds(arm, task.suite)).map(move |repeat| EpisodeKey { task, arm, repeat })
            })
        });
        matrix.filter(|key| !self.is_imported() || self.imported.contains_key(&key.id()))
    }

    /// How often the arm runs each task of the suite.
    pub fn rounds(&self, arm: &Arm, suite: Suite) -> u32 {
        let stopped = self.stopped_after.get(&arm.name).and_then(|suites| suites.get(&suite));
        stopped.map_or(self.experiment.repeats, |rounds| self.experiment.repeats.min(*rounds))
    }

    pub fn is_imported(&self) -> bool {
        !self.imported.is_empty()
    }
}

impl Experiment {
    /// Names each thing that differs, as `step_limit: 40, then 60`. Empty only for equal experiments.
    pub fn differences(&self, later: &Self) -> Vec<String> {
        let before = self.facets(later);
        let after = later.facets(self);
        let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let describe = |name: &String| match (before.get(name), after.get(name)) {
            (old, new) if old == new => None,
            (Some(Facet::Fingerprint(_)), Some(_)) => Some(format!("{name} has changed")),
            (Some(Facet::Value(old)), Some(Facet::Value(new))) => Some(format!("{name}: {old}, then {new}")),
            (None, Some(Facet::Value(new))) => Some(format!("{name}: unset, then {new}")),
            (Some(Facet::Value(old)), _) => Some(format!("{name}: {old}, then unset")),
            (None, _) => Some(format!("{name} is new")),
            (_, None) => Some(format!("{name} is gone")),
        };
        names.into_iter().filter_map(describe).collect()
    }

    /// An arm that `other` lacks shows in the list of arms, and not again in each of its parts.
    fn facets(&self, other: &Self) -> BTreeMap<String, Facet> {
        let mut facets = BTreeMap::new();
        let mut value = |name: String, value: Value| {
            if !value.is_null() {
                facets.insert(name, Facet::Value(value));
            }
        };
        value("repeats".into(), self.repeats.into());
        value("seed".into(), self.seed.into());
        value("margin".into(), self.decision.margin.into());
        value("decide".into(), self.decision.decide.map(Stopping::name).into());
        value("arms".into(), self.arms.iter().map(|arm| arm.name.as_str()).collect());
        for (name, setting) in &self.settings {
            value(name.clone(), setting.clone());
        }
        let shared = || self.arms.iter().filter(|arm| other.arms.iter().any(|it| it.name == arm.name));
        for arm in shared() {
            value(format!("strategy of arm {}", arm.name), arm.strategy.as_str().into());
            value(format!("model of arm {}", arm.name), arm.model.as_str().into());
            for (name, option) in &arm.options {
                value(format!("option {name} of arm {}", arm.name), option.clone());
            }
        }
        for arm in shared() {
            for (name, hash) in &arm.prompts {
                facets.insert(format!("prompt {name} of arm {}", arm.name), Facet::Fingerprint(*hash));
            }
        }
        for (name, tool) in self.tools.iter().filter(|_| !other.tools.is_empty()) {
            facets.insert(format!("the description of tool {name}"), Facet::fingerprint(tool));
        }
        for task in &self.tasks {
            facets.insert(format!("task {}", task.id), Facet::fingerprint(task));
        }
        for hypothesis in &self.hypotheses {
            facets.insert(format!("hypothesis {}", hypothesis.id), Facet::fingerprint(hypothesis));
        }
        facets
    }
}

#[derive(PartialEq)]
enum Facet {
    /// Short enough to quote.
    Value(Value),
    Fingerprint(Hash),
}

impl Facet {
    fn fingerprint(of: &impl Serialize) -> Self {
        Self::Fingerprint(Hash::of(serde_json::to_vec(of).expect("manifests have string keys")))
    }
}

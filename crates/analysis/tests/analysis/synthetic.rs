//! Runs whose scores are given, with no traces behind them.

use std::path::Path;

use phasebench_analysis::{Episode, Run};
use phasebench_metrics::{Numbers, Scored};
use phasebench_trace::{
    Arm, EpisodeKey, Experiment, FORMAT, Hash, Machine, Manifest, RunFolder, Size, Suite, TaskFacts,
};

pub(crate) fn arm(strategy: &str) -> Arm {
    Arm {
        name: strategy.to_owned(),
        strategy: strategy.to_owned(),
        model: "test/model".to_owned(),
        scripted: false,
        options: Default::default(),
        prompts: Default::default(),
    }
}

/// `react` and `plan-execute` on families that have a task in each of `suites`, and take the sizes in turn.
pub(crate) fn manifest(families: usize, suites: &[Suite], repeats: u32) -> Manifest {
    let task = |family: usize, suite: Suite| TaskFacts {
        stages: Vec::new(),
        id: format!("{family:03}-{suite}"),
        family: format!("{family:03}"),
        suite,
        size: Size::ALL[family % Size::ALL.len()],
        hash: Hash::of(""),
        prompt: String::new(),
        contract: Vec::new(),
        root_cause: Vec::new(),
    };
    let experiment = Experiment {
        repeats,
        seed: 0,
        decision: Default::default(),
        settings: Default::default(),
        tools: Default::default(),
        arms: vec![arm("react"), arm("plan-execute")],
        hypotheses: Vec::new(),
        tasks: (0..families)
            .flat_map(|family| suites.iter().map(move |&suite| task(family, suite)))
            .collect(),
    };
    Manifest {
        note: None,
        format: FORMAT,
        created: String::new(),
        machine: Machine::default(),
        shard: None,
        stopped_after: Default::default(),
        imported: Default::default(),
        experiment,
    }
}

/// The number of the family that `manifest` made the task for.
pub(crate) fn number(key: EpisodeKey) -> usize {
    key.task.id[..3].parse().unwrap()
}

pub(crate) fn episodes(manifest: &Manifest, mut numbers: impl FnMut(EpisodeKey) -> Numbers) -> Vec<Episode> {
    let episode = |key| Episode::new(key, Scored { numbers: numbers(key), ..Scored::default() });
    manifest.episodes().map(episode).collect()
}

pub(crate) fn run_in(folder: &Path, manifest: &Manifest, numbers: impl FnMut(EpisodeKey) -> Numbers) -> Run {
    Run::new(RunFolder::create(folder, manifest.clone()).unwrap(), episodes(manifest, numbers))
}

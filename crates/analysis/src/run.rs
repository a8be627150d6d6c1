//! A run's episodes, scored, with what they show.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use phasebench_metrics::{Cause, Scored, Scorer};
use phasebench_trace::{EpisodeKey, Event, Manifest, RunFolder, Size, Status, Suite, some_of};
use rayon::prelude::*;
use serde::Serialize;

use crate::curve::{Course, Curve};
use crate::forks::Forks;
use crate::{Findings, Metric, OtherSpend, results};

/// A row of `episodes.csv`, with the evidence behind it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Episode {
    /// The name of its folder.
    pub id: String,
    pub task: String,
    pub family: String,
    pub suite: Suite,
    pub size: Size,
    pub arm: String,
    pub strategy: String,
    pub model: String,
    pub scripted: bool,
    pub repeat: u32,
    /// It ended in an error that a resume is likely to meet again.
    #[serde(skip)]
    pub error_lasts: bool,
    /// What the judge of corrections was paid, each time that it was asked.
    #[serde(skip)]
    pub judgements_usd: f64,
    #[serde(flatten)]
    pub scored: Scored,
}

impl Episode {
    pub fn new(key: EpisodeKey, scored: Scored) -> Self {
        let EpisodeKey { task, arm, repeat } = key;
        Self {
            id: key.id(),
            task: task.id.clone(),
            family: task.family.clone(),
            suite: task.suite,
            size: task.size,
            arm: arm.name.clone(),
            strategy: arm.strategy.clone(),
            model: arm.model.clone(),
            scripted: arm.scripted,
            repeat,
            error_lasts: false,
            judgements_usd: 0.0,
            scored,
        }
    }

    pub fn is_error(&self) -> bool {
        self.scored.numbers.status == Status::Error
    }

    pub fn has_estimated_tokens(&self) -> bool {
        self.scored.numbers.tokens_estimated == Some(true)
    }

    /// What arms are compared on: the share of its stages that it completed, or else 1 or 0 for its task.
    pub fn success(&self) -> Option<f64> {
        let numbers = &self.scored.numbers;
        numbers.stage_share.or(Metric::Completion.of(numbers)).filter(|_| !self.is_error())
    }

    /// The key of its outcome's wording.
    pub fn outcome(&self) -> &'static str {
        match self.scored.numbers.completed {
            Some(true) => "completed",
            Some(false) => "failed",
            None if self.is_error() => "error",
            None => "unknown",
        }
    }

    /// Why it did not complete its task.
    pub fn cause(&self) -> Option<Cause> {
        Some(self.scored.failure()?.cause)
    }

    /// Whether a gap in its trace is why it has no value.
    pub fn lacks(&self, metric: Metric) -> bool {
        self.scored.gaps.iter().any(|&gap| metric.needs(gap))
    }
}

/// Holds no traces, so its size grows only with the number of episodes.
#[derive(Clone, Debug)]
pub struct Run {
    pub folder: RunFolder,
    /// Those that have begun, by task, then arm, then repeat.
    pub episodes: Vec<Episode>,
    pub findings: Findings,
    pub curve: Option<Curve>,
    pub forks: Forks,
    pub other_spend: OtherSpend,
    /// The arms of its folder that it was loaded without.
    pub arms_left_out: Vec<String>,
}

impl Run {
    pub fn load(folder: &RunFolder) -> Result<Self> {
        let episodes = score_all(folder)?;
        let curve = Curve::load(folder, &episodes)?;
        let other_spend = OtherSpend::load(folder, &episodes)?;
        Ok(Self { curve, forks: Forks::load(folder)?, other_spend, ..Self::new(folder.clone(), episodes) })
    }

    /// Each folder's run with only these arms, or with all of them if none is named.
    pub fn load_arms(folders: &[RunFolder], wanted: &[String]) -> Result<Vec<Self>> {
        let arms_of = |folder: &RunFolder| -> Vec<String> {
            folder.manifest().experiment.arms.iter().map(|arm| arm.name.clone()).collect()
        };
        let known: Vec<String> =
            folders.iter().flat_map(arms_of).collect::<BTreeSet<_>>().into_iter().collect();
        if let Some(unknown) = wanted.iter().find(|name| !known.contains(name)) {
            bail!("--arm {unknown} names no arm: choose from {}", known.join(", "));
        }
        let load = |folder: &RunFolder| {
            if wanted.is_empty() {
                return Self::load(folder);
            }
            let (kept, arms_left_out): (Vec<_>, Vec<_>) =
                arms_of(folder).into_iter().partition(|arm| wanted.contains(arm));
            ensure!(
                !kept.is_empty(),
                "{} has none of those arms, but only {}. Name one of them too, or leave the folder out",
                folder.path().display(),
                some_of(&arms_left_out)
            );
            Ok(Self { arms_left_out, ..Self::load(&folder.with_arms(&kept))? })
        };
        folders.iter().map(load).collect()
    }

    /// From episodes that are already scored, in the order of [`Manifest::episodes`].
    pub fn new(folder: RunFolder, episodes: Vec<Episode>) -> Self {
        let findings = results::analyse(folder.manifest(), &episodes);
        Self {
            folder,
            episodes,
            findings,
            curve: None,
            forks: Forks::default(),
            other_spend: OtherSpend::default(),
            arms_left_out: Vec::new(),
        }
    }

    pub fn manifest(&self) -> &Manifest {
        self.folder.manifest()
    }

    pub fn course(&self, episode: &Episode) -> Option<&Course> {
        self.curve.as_ref()?.course(episode)
    }

    /// Episodes that have not begun.
    pub fn missing(&self) -> usize {
        self.manifest().episodes().count().saturating_sub(self.episodes.len())
    }

    pub fn errors(&self) -> usize {
        self.episodes.iter().filter(|episode| episode.is_error()).count()
    }

    /// The errors that a resume is likely to meet again.
    pub fn lasting_errors(&self) -> usize {
        self.episodes.iter().filter(|episode| episode.error_lasts).count()
    }

    /// Every episode of this folder has a result, whatever the agents scored.
    pub fn is_whole(&self) -> bool {
        self.missing() == 0 && self.errors() == 0
    }
}

fn score_all(folder: &RunFolder) -> Result<Vec<Episode>> {
    let keys: Vec<EpisodeKey> = folder.manifest().episodes().collect();
    let scorer = Scorer::default();
    let scored: Vec<_> = keys.par_iter().map(|key| score(folder, *key, &scorer)).collect();
    scored.into_iter().filter_map(Result::transpose).collect()
}

fn score(folder: &RunFolder, key: EpisodeKey, scorer: &Scorer) -> Result<Option<Episode>> {
    let id = key.id();
    let Some(trace) = folder.trace(&id)? else { return Ok(None) };
    let start = trace.start();
    // Not by hash: grading again with mended checks changes that.
    ensure!(
        (&start.task.prompt, &start.task.id, &start.arm, start.repeat)
            == (&key.task.prompt, &key.task.id, &key.arm.name, key.repeat),
        "{} belongs to another episode or experiment: delete it and resume the run",
        folder.trace_path(&id).display()
    );
    let scored =
        scorer.score(&trace, &folder.blobs()).with_context(|| format!("can't score episode {id}"))?;
    let judgements =
        trace.events().filter_map(|event| if let Event::Judgement(it) = event { it.cost_usd } else { None });
    let judgements_usd = judgements.sum();
    Ok(Some(Episode { error_lasts: trace.error_lasts(), judgements_usd, ..Episode::new(key, scored) }))
}

/// The episode that `id` names: in full, by its start, or by the path of its folder.
pub fn find_episode<'a>(folder: &'a RunFolder, id: &str) -> Result<EpisodeKey<'a>> {
    let wanted = id.trim_end_matches('/').rsplit('/').next().unwrap_or(id);
    let episodes = || folder.manifest().episodes();
    if let Some(key) = episodes().find(|key| key.id() == wanted) {
        return Ok(key);
    }
    let path = folder.path().display();
    let ids = |keys: &[EpisodeKey]| some_of(&keys.iter().map(EpisodeKey::id).collect::<Vec<_>>());
    match episodes().filter(|key| key.id().starts_with(wanted)).collect::<Vec<_>>().as_slice() {
        [key] => Ok(*key),
        [] => {
            bail!("{path} has no episode {id:?}: its episodes are {}", ids(&episodes().collect::<Vec<_>>()))
        }
        several => bail!("{id:?} fits several episodes of {path}: choose from {}", ids(several)),
    }
}

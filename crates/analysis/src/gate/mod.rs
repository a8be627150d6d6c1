//! Says whether CI should fail: from a run and its baseline, or from a history of nights.

mod check;
mod matching;
mod nightly;
mod pairs;
mod permutation;
mod thresholds;

use anyhow::{Context, Result};
use phasebench_trace::Direction;

pub use self::check::{Changes, Check, Finding, TaskChange};
use self::matching::{Matching, listing};
pub use self::nightly::{ArmTrend, Night, NightName, NightResult, Onset, Scan, Trend, why_incomparable};
use self::pairs::Side;
pub use self::thresholds::{GATE_ALPHA, Thresholds};
use crate::{Metric, Run};

const IN_STAGES: &str = "A task in stages counts by its share of completed stages.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GateSettings {
    pub thresholds: Thresholds,
    /// Gated beside completion.
    pub metrics: Vec<String>,
    /// Empty means all that have something to be compared with.
    pub arms: Vec<String>,
    /// The baseline's arm that all are compared with, in place of their own.
    pub baseline_arm: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Regressed,
    /// No regression is shown, but a pass would mean too little.
    Undecidable,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub thresholds: Thresholds,
    pub checks: Vec<Check>,
    /// Why these two runs can't be judged at all, as sentences.
    pub obstacles: Vec<String>,
    /// What was left out, and why, as sentences.
    pub notes: Vec<String>,
    /// Between the runs' settings.
    pub differences: Vec<String>,
}

impl Comparison {
    pub fn outcome(&self) -> Outcome {
        if !self.obstacles.is_empty() {
            Outcome::Undecidable
        } else if self.checks.iter().any(|check| check.finding == Finding::Regressed) {
            Outcome::Regressed
        } else if self.checks.iter().all(|check| check.finding == Finding::Passed) {
            Outcome::Passed
        } else {
            Outcome::Undecidable
        }
    }
}

/// An error means that the settings are wrong, whatever the runs hold.
pub fn compare(baseline: &Run, new: &Run, settings: &GateSettings) -> Result<Comparison> {
    let metrics = gated_metrics(&settings.metrics)?;
    let matching = Matching::of(baseline.manifest(), new.manifest(), settings)?;
    let sides = [&Side::of(baseline), &Side::of(new)];
    let checks = check::check_all(&matching, &metrics, sides, settings.thresholds);
    let runs = match std::ptr::eq(baseline, new) {
        true => vec![("run", new)],
        false => vec![("baseline", baseline), ("new run", new)],
    };
    let incomplete = runs.iter().filter_map(|(name, run)| incompleteness(name, run));
    let mut notes: Vec<_> = runs.iter().filter_map(|(name, run)| lasting_errors(name, run)).collect();
    if metrics.iter().any(|(metric, _)| metric.scale().is_usage()) {
        notes.extend(runs.iter().filter_map(|(name, run)| estimated_tokens(name, run)));
    }
    notes.extend(matching.notes);
    let mut outcomes = baseline.episodes.iter().chain(&new.episodes).filter_map(|it| it.success());
    notes.extend(outcomes.any(is_partial).then(|| IN_STAGES.to_owned()));
    Ok(Comparison {
        thresholds: settings.thresholds,
        checks,
        obstacles: incomplete.chain(matching.obstacles).collect(),
        notes,
        differences: differences(baseline, new),
    })
}

fn is_partial(outcome: f64) -> bool {
    outcome.fract() > 0.0
}

/// Each with the direction in which it is better.
fn gated_metrics(names: &[String]) -> Result<Vec<(Metric, Direction)>> {
    let mut metrics = vec![(Metric::Completion, Direction::Higher)];
    for name in names {
        let metric: Metric = name.parse()?;
        let better = metric.better().with_context(|| {
            format!("{metric} can't be gated: more of it is neither good nor bad in itself")
        })?;
        if !metrics.contains(&(metric, better)) {
            metrics.push((metric, better));
        }
    }
    Ok(metrics)
}

/// What a resume could mend must be mended first. The checks allow for the errors that it can't.
fn incompleteness(name: &str, run: &Run) -> Option<String> {
    let missing = run.missing();
    let errors = run.errors() - run.lasting_errors();
    (missing + errors > 0).then(|| {
        format!(
            "The {name} is incomplete (episodes not run: {missing}, ended in an error: {errors}). Resume it with \
             the command that started it."
        )
    })
}

fn lasting_errors(name: &str, run: &Run) -> Option<String> {
    let episodes: Vec<_> = run.episodes.iter().filter(|it| it.error_lasts).map(|it| &it.id).collect();
    listing(
        &format!("Episodes of the {name} that keep ending in an error, and could have gone either way"),
        &episodes,
    )
}

fn estimated_tokens(name: &str, run: &Run) -> Option<String> {
    let episodes: Vec<_> =
        run.episodes.iter().filter(|it| it.has_estimated_tokens()).map(|it| &it.id).collect();
    listing(&format!("Episodes of the {name} whose tokens and cost are estimates"), &episodes)
}

fn differences(baseline: &Run, new: &Run) -> Vec<String> {
    let old = baseline.manifest();
    let new = new.manifest();
    let mut differences = old.experiment.differences(&new.experiment);
    let old = &old.machine;
    let new = &new.machine;
    let versions =
        old.versions.iter().filter_map(|(name, was)| Some((name.as_str(), was, new.versions.get(name)?)));
    let [old_builds, new_builds] = [old, new].map(|machine| machine.builds().join(" and "));
    let machine = [
        ("platform", &old.platform, &new.platform),
        ("sandbox", &old.sandbox, &new.sandbox),
        ("phasebench's commit", &old_builds, &new_builds),
    ];
    let changed = machine.into_iter().chain(versions).filter(|(_, was, is)| was != is);
    differences.extend(changed.map(|(name, was, is)| format!("{name}: {was}, then {is}")));
    differences
}

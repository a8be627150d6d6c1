//! What a reader must know before quoting the run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use phasebench_metrics::Numbers;
use phasebench_trace::{Arm, Gap, Status, Suite};

use super::{Results, by_model, other_models};
use crate::{ArmShare, Metric, Summary, Warning, stats};

/// At or beyond these rates of completion, a suite can't tell arms apart.
pub const FLOOR: f64 = 0.1;
pub const CEILING: f64 = 0.9;
/// Plans that can't be read are common from one in this many.
const COMMON_FALLBACKS: usize = 10;
/// Messages that hold a count or a name may all differ.
const MOST_PROVIDER_MESSAGES: usize = 5;

pub(super) fn warnings(results: &Results, summaries: &[Summary]) -> Vec<Warning> {
    let scripted: Vec<_> =
        results.arms.iter().filter(|arm| arm.scripted).map(|arm| arm.name.clone()).collect();
    let mut warnings = Vec::new();
    warnings.extend((!scripted.is_empty()).then_some(Warning::Scripted { arms: scripted }));
    warnings.extend(gaps_in_the_run(results));
    warnings.extend(results.arms.iter().filter_map(|arm| completion_range(results, arm)));
    warnings.extend(out_of_time(results));
    let commits = &results.manifest.machine.commits;
    warnings.extend((commits.len() > 1).then(|| Warning::SeveralBuilds { commits: commits.clone() }));
    warnings.extend(gaps_in_the_traces(results));
    warnings.extend(no_drift(results));
    warnings.extend(results.suites.iter().flat_map(|&suite| floors_and_ceilings(results, summaries, suite)));
    warnings.extend(results.arms.iter().flat_map(|arm| about_arm(results, arm)));
    warnings.extend(unmeasured(results));
    warnings.extend((results.manifest.machine.sandbox == "none").then_some(Warning::NoSandbox));
    warnings.extend(from_providers(results));
    warnings
}

fn gaps_in_the_run(results: &Results) -> impl Iterator<Item = Warning> {
    let planned = results.manifest.episodes().count();
    let missing = planned.saturating_sub(results.episodes.len());
    let errors = results.episodes.iter().filter(|episode| episode.is_error()).count();
    let lasting = results.episodes.iter().filter(|episode| episode.error_lasts).count();
    let common: HashSet<&String> = results.means.common(results.arms).map(|task| &task.id).collect();
    let left_out: Vec<_> =
        results.manifest.tasks().map(|task| &task.id).filter(|id| !common.contains(id)).collect();
    [
        results.manifest.shard.filter(|shard| shard.count > 1).map(Warning::Shard),
        (missing > 0).then_some(Warning::Missing { episodes: missing, planned }),
        (errors > 0).then_some(match results.manifest.is_imported() {
            true => Warning::ImportedErrors { episodes: errors, planned },
            false => Warning::Errors { episodes: errors, planned },
        }),
        (lasting > 0).then_some(Warning::LastingErrors { episodes: lasting }),
        (!left_out.is_empty()).then(|| match results.arms_are_apart() {
            true => Warning::NoSharedTasks,
            false => Warning::TasksLeftOut { tasks: left_out.into_iter().cloned().collect() },
        }),
    ]
    .into_iter()
    .flatten()
}

/// Only for an arm with errors, since those can fall on the episodes that would have failed.
fn completion_range(results: &Results, arm: &Arm) -> Option<Warning> {
    results.episodes_of(arm).find(|episode| episode.is_error())?;
    results.episodes_of(arm).find(|episode| episode.scored.numbers.completed.is_some())?;
    let range = results.missing.range(Metric::Completion)?;
    let of_task = |task| results.missing.bounds(&results.means, (task, arm), Metric::Completion, range);
    let bounds: Vec<_> = results.manifest.tasks().filter_map(of_task).collect();
    let low = stats::mean(bounds.iter().map(|it| it.low))?;
    let high = stats::mean(bounds.iter().map(|it| it.high))?;
    Some(Warning::CompletionRange { arm: arm.name.clone(), low, high })
}

fn out_of_time(results: &Results) -> Option<Warning> {
    let share = |arm: &Arm| {
        let count = |holds: fn(Status) -> bool| {
            results.episodes_of(arm).filter(|it| holds(it.scored.numbers.status)).count()
        };
        let episodes = count(|status| status == Status::TimeLimit);
        (episodes > 0).then(|| ArmShare {
            arm: arm.name.clone(),
            episodes,
            scored: count(|status| status != Status::Error),
        })
    };
    let arms: Vec<_> = results.arms.iter().filter_map(share).collect();
    (!arms.is_empty()).then_some(Warning::OutOfTime { arms })
}

fn gaps_in_the_traces(results: &Results) -> impl Iterator<Item = Warning> {
    let mut by_gap = BTreeMap::<Gap, Vec<ArmShare>>::new();
    for arm in results.arms {
        let scored: Vec<_> = results.episodes_of(arm).filter(|episode| !episode.is_error()).collect();
        let mut counts = BTreeMap::<Gap, usize>::new();
        for &gap in scored.iter().flat_map(|episode| &episode.scored.gaps) {
            *counts.entry(gap).or_default() += 1;
        }
        for (gap, episodes) in counts {
            by_gap.entry(gap).or_default().push(ArmShare {
                arm: arm.name.clone(),
                episodes,
                scored: scored.len(),
            });
        }
    }
    by_gap.into_iter().map(|(gap, arms)| Warning::Unknown { gap, arms })
}

fn no_drift(results: &Results) -> Option<Warning> {
    let real = results.episodes.iter().filter(|episode| !episode.scripted && !episode.is_error());
    let numbers = real.map(|episode| &episode.scored.numbers);
    let episodes = numbers.clone().filter(|it| it.drift_count.is_some()).count();
    let has_links = numbers.clone().any(|it| it.drift_rate.is_some());
    (has_links && numbers.clone().all(|it| it.drift_count.unwrap_or(0) == 0))
        .then_some(Warning::NoDrift { episodes })
}

/// For each model with arms to compare. Where each has one arm, the models are what is compared.
fn floors_and_ceilings(results: &Results, summaries: &[Summary], suite: Suite) -> Vec<Warning> {
    let models = by_model(results.arms);
    let groups: Vec<Vec<&str>> = if models.len() == results.arms.len() {
        vec![models.iter().map(|(model, _)| *model).collect()]
    } else {
        models.iter().map(|(model, _)| vec![*model]).collect()
    };
    let warning = |models: Vec<&str>| {
        let rows = summaries.iter().filter(|row| row.suite == suite && models.contains(&row.model.as_str()));
        let rates: Vec<f64> =
            rows.filter_map(|row| Some(row.metrics.get(&Metric::Completion)?.mean)).collect();
        let model = models.join(" vs ");
        if rates.len() < 2 || results.arms_are_apart() {
            None
        } else if rates.iter().all(|&rate| stats::difference(rate, FLOOR) <= 0.0) {
            Some(Warning::Floor { suite, model })
        } else {
            let all_high = rates.iter().all(|&rate| stats::difference(rate, CEILING) >= 0.0);
            all_high.then_some(Warning::Ceiling { suite, model })
        }
    };
    groups.into_iter().filter_map(warning).collect()
}

fn about_arm(results: &Results, arm: &Arm) -> impl Iterator<Item = Warning> {
    let scored = || results.episodes_of(arm).filter(|episode| !episode.is_error());
    let count = |holds: fn(&Numbers) -> bool| scored().filter(|it| holds(&it.scored.numbers)).count();
    let fallbacks = count(|numbers| numbers.plan_fallbacks > Some(0));
    let planned = count(|numbers| numbers.plan_steps > Some(0) || numbers.plan_fallbacks > Some(0));
    let estimated = scored().filter(|it| it.has_estimated_tokens()).count();
    // That a script's tokens are estimates says nothing of a provider, and the tables mark them anyway.
    let misses_usage = estimated > 0 && !arm.scripted;
    let remembers = arm.options.get("memory").is_some_and(|setting| setting != false);
    let models: Vec<String> =
        other_models(arm).map(str::to_owned).collect::<BTreeSet<_>>().into_iter().collect();
    let arm = || arm.name.clone();
    [
        (fallbacks > 0 && fallbacks * COMMON_FALLBACKS >= planned).then(|| Warning::PlanFallbacks {
            arm: arm(),
            episodes: fallbacks,
            planned,
        }),
        misses_usage.then(|| Warning::EstimatedTokens { arm: arm(), episodes: estimated }),
        (!models.is_empty()).then(|| Warning::OtherModels { arm: arm(), models }),
        remembers.then(|| Warning::Memory { arm: arm() }),
    ]
    .into_iter()
    .flatten()
}

fn unmeasured(results: &Results) -> Vec<Warning> {
    let scored = results.episodes.iter().filter(|episode| !episode.is_error());
    let unpriced = scored
        .clone()
        .filter(|it| !it.scripted && !it.lacks(Metric::Cost) && it.scored.numbers.cost_usd.is_none());
    let models: BTreeSet<_> = unpriced.map(|episode| episode.model.clone()).collect();
    let not_python = scored.filter(|episode| episode.scored.evidence.drift_unmeasured.is_some());
    let tasks: BTreeSet<_> = not_python.map(|episode| episode.task.clone()).collect();
    let no_drift =
        (!tasks.is_empty()).then(|| Warning::DriftNotMeasured { tasks: tasks.into_iter().collect() });
    models.into_iter().map(|model| Warning::NoPrice { model }).chain(no_drift).collect()
}

/// The commonest first.
fn from_providers(results: &Results) -> impl Iterator<Item = Warning> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for message in results.episodes.iter().flat_map(|episode| &episode.scored.warnings) {
        *counts.entry(message).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, episodes)| std::cmp::Reverse(episodes));
    let commonest = counts.into_iter().take(MOST_PROVIDER_MESSAGES);
    commonest.map(|(message, episodes)| Warning::Provider { message: message.clone(), episodes })
}

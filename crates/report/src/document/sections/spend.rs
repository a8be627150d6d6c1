//! What the run cost in all, and what one more completed task costs.

use phasebench_analysis::{Conclusion, Episode, Metric, OtherSpend, Scale};

use super::Subject;
use crate::document::say;

/// `None` before any episode has begun.
pub(super) fn sentences(subject: Subject) -> Option<String> {
    let sentences = [total(subject)].into_iter().chain(one_more(subject));
    (!subject.run.episodes.is_empty()).then(|| subject.words.join("join.sentences", sentences))
}

/// Episodes that ended in an error were paid for too. One that made no call has no price, and needs none.
fn sum<'a>(episodes: impl Iterator<Item = &'a Episode>, metric: Metric) -> Option<f64> {
    let used = episodes.map(|episode| &episode.scored.numbers).filter(|it| it.total_tokens != Some(0));
    used.map(|numbers| metric.of(numbers)).sum()
}

fn total(subject: Subject) -> String {
    let words = subject.words;
    let run = subject.run;
    let known = |metric: Metric| Some((metric, sum(run.episodes.iter(), metric)?));
    let in_dollars = known(Metric::Cost).filter(|(_, dollars)| *dollars > 0.0);
    let Some((metric, mut total)) = in_dollars.or_else(|| known(Metric::TotalTokens)) else {
        return say!(words, "spend.unknown");
    };
    let everyone: Vec<_> = subject.arms().iter().map(|arm| arm.name.as_str()).collect();
    let amount = |arms: &[&str], value: f64| subject.cost(arms, metric.scale(), value);
    let mut parts = Vec::new();
    for arm in subject.arms() {
        let own = || run.episodes.iter().filter(|episode| episode.arm == arm.name);
        let mut spent = amount(&[&arm.name], sum(own(), metric).unwrap_or_default());
        // A run that mixes priced and unpriced models is counted in tokens, but its dollars were spent all the same.
        if let Some(dollars) = sum(own(), Metric::Cost).filter(|it| in_dollars.is_none() && *it > 0.0) {
            let dollars = subject.cost(&[&arm.name], Scale::Dollars, dollars);
            spent = say!(words, "spend.priced", tokens = spent, dollars);
        }
        parts.push(say!(words, "spend.part", name = subject.arm(&arm.name), spent));
    }
    let OtherSpend { judges, overhead, discarded, discarded_tokens } = run.other_spend;
    let discarded = if in_dollars.is_some() { discarded } else { discarded_tokens };
    if discarded > 0.0 {
        total += discarded;
        let spent = amount(&everyone, discarded);
        parts.push(say!(words, "spend.part", name = say!(words, "spend.discarded"), spent));
    }
    // These can't be divided among the arms.
    for (name, dollars) in [("spend.judges", judges), ("spend.overhead", overhead)] {
        if dollars > 0.0 && run.arms_left_out.is_empty() {
            total += if in_dollars.is_some() { dollars } else { 0.0 };
            let spent = words.amount(Scale::Dollars, dollars);
            parts.push(say!(words, "spend.part", name = say!(words, name), spent));
        }
    }
    let total = amount(&everyone, total);
    let episodes = words.count_cell(run.episodes.len()).text;
    let sentence = say!(words, "spend.total", total, episodes, parts = words.join("join.clauses", parts));
    let forks = (!run.forks.series.is_empty()).then(|| say!(words, "spend.without_forks"));
    words.join("join.sentences", [sentence].into_iter().chain(forks))
}

fn one_more(subject: Subject) -> Option<String> {
    let words = subject.words;
    let decision = &subject.findings().choices.first()?.decision;
    let cost = decision.cost.filter(|_| !decision.scripted)?;
    let Some(arm) = decision.choose.as_ref().filter(|_| decision.verdict == Conclusion::Better) else {
        return Some(say!(words, "spend.no_better_arm", a = decision.a, b = decision.b));
    };
    let rival = if *arm == decision.a { &decision.b } else { &decision.a };
    Some(match decision.price_of_one_more() {
        Some(price) => {
            say!(words, "spend.one_more", arm, rival, price = subject.cost(&[arm, rival], cost.scale, price))
        }
        None => say!(words, "spend.nothing_more", arm, rival),
    })
}

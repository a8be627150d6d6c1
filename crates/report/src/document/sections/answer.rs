//! Each decision on two arms, in sentences, with its evidence.

use phasebench_analysis::{Conclusion, CostGap, Decision, Gap, Interval, Scale};
use phasebench_trace::Suite;

use super::{Subject, findings};
use crate::document::{Answer, Selection, say};

pub(super) fn without_a_pair(subject: Subject) -> String {
    let is_scripted = subject.arms().iter().any(|arm| arm.scripted);
    say!(subject.words, if is_scripted { "answer.scripted" } else { "answer.one_arm" })
}

pub(super) fn behind(subject: Subject, decision: &Decision) -> Selection {
    subject.select_rounds(decision.scope, [&decision.a, &decision.b], decision.rounds)
}

pub(super) fn answers(subject: Subject) -> Vec<Answer> {
    let decisions = &subject.findings().decisions;
    if decisions.is_empty() {
        return vec![Answer {
            scope: say!(subject.words, "phase.all"),
            headline: without_a_pair(subject),
            details: Vec::new(),
            decided: false,
            episodes: subject.select(None, &[], None),
        }];
    }
    decisions.chunk_by(|one, next| one.b == next.b).flat_map(|pair| of_pair(subject, pair)).collect()
}

/// The first of `pair` is over all tasks, and the rest are of its phases.
fn of_pair(subject: Subject, pair: &[Decision]) -> Vec<Answer> {
    let Some((overall, phases)) = pair.split_first() else { return Vec::new() };
    if let [only] = phases {
        return vec![answer(subject, only, true)];
    }
    let mut first = answer(subject, overall, true);
    if let Some(headline) = by_phase(subject, overall, phases) {
        first.details.insert(0, say!(subject.words, "answer.pooled", verdict = first.headline));
        first.headline = headline;
        first.decided = true;
    }
    let phases = phases.iter().filter(|phase| !phase.scripted).map(|phase| answer(subject, phase, false));
    std::iter::once(first).chain(phases).collect()
}

/// Where a phase has a winner that the overall verdict doesn't choose. Only opposite winners call for switching.
pub(super) fn by_phase(subject: Subject, overall: &Decision, phases: &[Decision]) -> Option<String> {
    let words = subject.words;
    let won: Vec<_> = phases.iter().filter(|phase| phase.verdict == Conclusion::Better).collect();
    won.iter().find(|phase| phase.choose != overall.choose)?;
    let are_opposite = won.iter().any(|phase| phase.choose != won[0].choose);
    let win = |phase: &&Decision| {
        let key = if are_opposite { "answer.use_in" } else { "answer.leads_in" };
        Some(say!(words, key, arm = phase.choose.as_ref()?, suite = words.name("suite", phase.scope?)))
    };
    Some(say!(words, "answer.depends", wins = words.join("join.clauses", won.iter().filter_map(win))))
}

fn answer(subject: Subject, decision: &Decision, is_first: bool) -> Answer {
    let words = subject.words;
    let Decision { scope, a, b, verdict, .. } = decision;
    let phase = words.name("phase", scope.map_or("all", Suite::name));
    let mut details = Vec::new();
    if let Some(gap) = decision.gap.filter(|_| !decision.scripted) {
        details.push(on_these_tasks(subject, decision, gap));
        details.extend(decision.cost.map(|cost| on_cost(subject, decision, cost)));
        details.extend(gap.on_new_tasks.filter(|_| is_first).map(|it| on_new_tasks(subject, decision, it)));
        details.extend(
            (decision.missing > 0).then(|| say!(words, "answer.missing", episodes = decision.missing)),
        );
        details.extend((is_first && decision.repeats_are_copies).then(|| say!(words, "answer.copies")));
    }
    details.extend(findings::on_process(subject, decision));
    Answer {
        scope: match subject.arms().len() {
            2 => phase,
            _ => say!(words, "answer.scope", phase, a = subject.arm(a), b = subject.arm(b)),
        },
        headline: headline(subject, decision),
        details,
        decided: *verdict != Conclusion::Undecided,
        episodes: behind(subject, decision),
    }
}

/// The arm that a decision chooses, or else the one that is ahead, with its figures in words.
pub(super) struct Leaning<'a> {
    pub arm: &'a str,
    pub rival: &'a str,
    /// `None` where the arms are level.
    pub lead: Option<String>,
    /// The most that it could be behind.
    pub loss: String,
    /// The most that the arms could differ by.
    pub widest: String,
    /// What the cheaper arm saves, as a share of the dearer's cost.
    pub saving: String,
}

impl<'a> Leaning<'a> {
    /// `None` where there is no verdict to give.
    pub(super) fn of(subject: Subject, decision: &'a Decision) -> Option<Self> {
        let points = |gap: f64| subject.words.gap(Scale::Rate, gap);
        let Gap { gap, interval: Interval { low, high }, .. } =
            decision.gap.filter(|_| !decision.scripted)?;
        let takes_b = decision.choose.as_ref().map_or(gap > 0.0, |arm| *arm == decision.b);
        let ratio = decision.cost.and_then(|cost| cost.ratio).unwrap_or(1.0);
        Some(Self {
            arm: if takes_b { &decision.b } else { &decision.a },
            rival: if takes_b { &decision.a } else { &decision.b },
            lead: (gap != 0.0).then(|| points(gap)),
            loss: points(if takes_b { -low } else { high }),
            widest: points(high.max(-low)),
            saving: subject.words.amount(Scale::Rate, 1.0 - ratio.min(ratio.recip())),
        })
    }
}

pub(super) fn headline(subject: Subject, decision: &Decision) -> String {
    let words = subject.words;
    let Some(Leaning { arm, lead, loss, widest, saving, .. }) = Leaning::of(subject, decision) else {
        let is_unknown = findings::of_pair(subject, decision).any(|contrast| !contrast.outcomes_known);
        return match (decision.scripted, is_unknown) {
            (true, _) => say!(words, "answer.scripted"),
            (false, true) => say!(words, "answer.outcome_unknown"),
            (false, false) => say!(words, "answer.no_results"),
        };
    };
    match decision.verdict {
        Conclusion::Better => say!(words, "answer.better", arm, gap = lead.unwrap_or_default()),
        Conclusion::Cheaper => {
            let in_tokens = decision.cost.is_some_and(|cost| cost.scale == Scale::Tokens);
            say!(words, if in_tokens { "answer.fewer_tokens" } else { "answer.cheaper" }, arm, saving, loss)
        }
        Conclusion::Tie => say!(words, "answer.tie", gap = widest),
        Conclusion::Undecided if lead.is_none() => say!(words, "answer.level", gap = widest),
        Conclusion::Undecided => say!(words, "answer.undecided", arm, loss),
    }
}

fn on_these_tasks(subject: Subject, decision: &Decision, gap: Gap) -> String {
    let words = subject.words;
    let Decision { a, b, tasks, rounds, .. } = decision;
    let [mean_a, mean_b] = [gap.mean_a, gap.mean_b].map(|mean| words.amount(Scale::Rate, mean));
    let range = words.range(Scale::Rate, gap.interval);
    say!(
        words,
        "answer.these_tasks",
        a,
        b,
        tasks,
        rounds,
        mean_a,
        mean_b,
        range,
        gap = words.difference(Scale::Rate, gap.gap)
    )
}

fn on_new_tasks(subject: Subject, decision: &Decision, interval: Interval) -> String {
    let leaves_out_zero = interval.low > 0.0 || interval.high < 0.0;
    let key = if leaves_out_zero { "answer.new_tasks_hold" } else { "answer.new_tasks" };
    say!(subject.words, key, b = decision.b, range = subject.words.range(Scale::Rate, interval))
}

fn on_cost(subject: Subject, decision: &Decision, cost: CostGap) -> String {
    let words = subject.words;
    let amount = |arms: &[&str], value: f64| subject.cost(arms, cost.scale, value);
    let Decision { a, b, .. } = decision;
    let ratio = cost.ratio.zip(cost.interval).map(|(ratio, Interval { low, high })| {
        let [ratio, low, high] = [ratio, low, high].map(|it| words.amount(Scale::Count, it));
        say!(words, "answer.cost_ratio", b, ratio, low, high)
    });
    let price = decision
        .price_of_one_more()
        .map(|price| say!(words, "answer.one_more", price = amount(&[a, b], price)));
    let (cost_a, cost_b) = (amount(&[a], cost.mean_a), amount(&[b], cost.mean_b));
    let means = say!(words, "answer.cost", a, b, cost_a, cost_b);
    words.join("join.sentences", std::iter::once(means).chain(ratio).chain(price))
}

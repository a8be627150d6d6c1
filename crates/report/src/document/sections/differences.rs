//! Each pair of arms on the five metrics: a plot of the differences, and their table.

use std::collections::BTreeSet;

use phasebench_analysis::{Contrast, Metric, Paired};

use super::Subject;
use crate::document::{Block, Cell, DifferenceRow, Differences, Figure, Only, Plot, Selection, Table, say};

pub(super) fn section(subject: Subject) -> Vec<Block> {
    let words = subject.words;
    let contrasts = subject.findings().contrasts.iter();
    let mut measured: Vec<_> = contrasts.filter(|it| it.metric.can_win() && it.paired.is_some()).collect();
    measured.sort_by_key(|contrast| contrast.suite);
    if measured.is_empty() {
        return Vec::new();
    }
    let mut blocks = vec![Block::Text(say!(words, "differences.intro"))];
    for (position, a) in subject.arms().iter().enumerate() {
        for (other, b) in subject.arms().iter().enumerate().skip(position + 1) {
            let pair: Vec<_> =
                measured.iter().copied().filter(|it| it.a == a.name && it.b == b.name).collect();
            if !pair.is_empty() {
                let name = format!("differences-{}-{}", position + 1, other + 1);
                blocks.push(Block::Figure(figure(subject, name, &pair)));
                let pooled_or_not = pair.chunk_by(|one, next| one.suite.is_some() == next.suite.is_some());
                blocks.extend(pooled_or_not.map(|rows| Block::Table(table(subject, rows))));
            }
        }
    }
    let reasons = measured.iter().filter_map(|contrast| contrast.paired?.interval.err());
    let reasons: BTreeSet<_> = reasons.map(|reason| words.no_interval(reason)).collect();
    if !reasons.is_empty() {
        blocks.push(Block::Note(say!(
            words,
            "differences.no_interval",
            reasons = words.join("join.clauses", reasons)
        )));
    }
    blocks
}

fn behind(subject: Subject, contrast: &Contrast, only: Only) -> Selection {
    Selection {
        metric: Some(contrast.metric),
        ..subject.select(contrast.suite, &[&contrast.a, &contrast.b], Some(only))
    }
}

fn difference(subject: Subject, contrast: &Contrast, paired: Option<Paired>, only: Only) -> Cell {
    let scale = contrast.metric.scale();
    let value = paired.map(|it| it.difference);
    let interval = contrast.adjusted_interval.filter(|_| matches!(only, Only::Paired));
    let cell = subject.words.difference_cell(scale, value, interval);
    subject.marked(&[&contrast.a, &contrast.b], scale, cell).behind(behind(subject, contrast, only))
}

fn scope(subject: Subject, contrast: &Contrast) -> String {
    contrast
        .suite
        .map_or_else(|| say!(subject.words, "suite.all"), |suite| subject.words.name("suite", suite))
}

/// `pair` holds contrasts of the same two arms, and at least one.
fn table(subject: Subject, pair: &[&Contrast]) -> Table {
    let words = subject.words;
    let row = |contrast: &&Contrast| {
        let Contrast { paired, both_completed, metric, .. } = **contrast;
        let episodes = || behind(subject, contrast, Only::Paired);
        let mean = |arm: &str, of: fn(Paired) -> f64| {
            subject.amount_cell(arm, metric.scale(), paired.map(of), None).behind(episodes().of_arm(arm))
        };
        let completed_tasks = both_completed.map_or(0, |both| both.tasks) as f64;
        vec![
            Cell::text(scope(subject, contrast)),
            Cell::text(words.name("metric", metric)),
            words.count_cell(paired.map_or(0, |paired| paired.tasks)).behind(episodes()),
            mean(&contrast.a, |paired| paired.mean_a),
            mean(&contrast.b, |paired| paired.mean_b),
            difference(subject, contrast, paired, Only::Paired),
            words.p_cell(contrast.p_adjusted).behind(episodes()),
            Cell::number(
                (metric.is_process() && contrast.outcomes_known).then_some(completed_tasks),
                |tasks| tasks.to_string(),
            )
            .behind(behind(subject, contrast, Only::Completed)),
            difference(subject, contrast, both_completed, Only::Completed),
            Cell::text(finding(subject, contrast)),
        ]
    };
    let a = subject.arm(&pair[0].a);
    let b = subject.arm(&pair[0].b);
    let mut columns =
        subject.columns(&["suite", "metric", if pair[0].suite.is_some() { "tasks" } else { "families" }]);
    columns.extend([a.clone(), b.clone()]);
    columns.extend(subject.columns(&["difference", "p", "both_completed", "difference_there", "finding"]));
    let title = say!(words, if pair[0].suite.is_some() { "table.pair" } else { "table.pair_pooled" }, a, b);
    Table { title, columns, rows: pair.iter().map(row).collect() }
}

fn finding(subject: Subject, contrast: &Contrast) -> String {
    let words = subject.words;
    let a_has_more = contrast.paired.is_some_and(|paired| paired.difference > 0.0);
    match (&contrast.winner, contrast.detectable) {
        _ if contrast.scripted => say!(words, "finding.scripted"),
        (Some(arm), _) => say!(words, "finding.better", arm),
        _ if contrast.significant => {
            say!(words, "finding.more", arm = if a_has_more { &contrast.a } else { &contrast.b })
        }
        _ if contrast.overturnable_by.is_some() => say!(words, "finding.overturnable"),
        (None, Some(gap)) => {
            say!(words, "finding.unsure_below", gap = words.gap(contrast.metric.scale(), gap))
        }
        (None, None) => say!(words, "finding.unsure"),
    }
}

fn figure(subject: Subject, name: String, pair: &[&Contrast]) -> Figure {
    let words = subject.words;
    let row = |contrast: &&Contrast| DifferenceRow {
        label: scope(subject, contrast),
        difference: difference(subject, contrast, contrast.paired, Only::Paired),
        significant: contrast.significant,
    };
    let panel = |metric: &Metric| Differences {
        title: words.name("metric", metric),
        scale: metric.scale(),
        margin: None,
        rows: pair.iter().filter(|contrast| contrast.metric == *metric).map(row).collect(),
    };
    let a = subject.arm(&pair[0].a);
    let b = subject.arm(&pair[0].b);
    Figure {
        name,
        title: say!(words, "figure.differences", a, b),
        note: say!(words, "figure.differences_note", a),
        plot: Plot::Differences(
            Metric::HEADLINE.iter().map(panel).filter(|panel| !panel.rows.is_empty()).collect(),
        ),
    }
}

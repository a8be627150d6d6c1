//! Each arm's own figures: the metrics by suite, and tokens by role.

use phasebench_analysis::{Metric, PassK, Scale, Summary, Warning};
use phasebench_trace::Gap;

use super::Subject;
use crate::document::{Block, Cell, Chart, Figure, Only, Plot, Point, Selection, Table, say};
use crate::roles::{RoleTokens, role_tokens};

const MAIN: &[Metric] = &[
    Metric::Completion,
    Metric::TargetPassRate,
    Metric::DriftCount,
    Metric::DriftRate,
    Metric::InvalidStepRate,
    Metric::Corrections,
    Metric::TotalTokens,
    Metric::Cost,
];
const QUALITY: &[Metric] = &[
    Metric::TestPassRate,
    Metric::BrokenTests,
    Metric::Completeness,
    Metric::InterfaceConsistency,
    Metric::RootCauseCorrect,
    Metric::AnswerRecall,
    Metric::AnswerPrecision,
];
const PROCESS: &[Metric] = &[
    Metric::Completion,
    Metric::Steps,
    Metric::RereadSteps,
    Metric::MalformedCalls,
    Metric::PlanCorrections,
    Metric::JudgedCorrections,
    Metric::SuspectCoverage,
    Metric::StepsToRootCause,
    Metric::Seconds,
];
/// What can still be counted where a gap in the traces hides invalid steps or corrections.
const PARTS: &[Metric] = &[Metric::IdenticalSteps, Metric::UndoCorrections, Metric::StatedCorrections];

pub(super) fn section(subject: Subject) -> Vec<Block> {
    let words = subject.words;
    let mut blocks =
        vec![Block::Table(table(subject, "table.metrics", MAIN)), Block::Note(say!(words, "metrics.note"))];
    let unmeasured = subject.findings().warnings.iter().filter(|it| match it {
        Warning::Unknown {
            gap: Gap::HiddenReasoning | Gap::UnnamedSuspects | Gap::UnaskedSuspects, ..
        } => true,
        Warning::Unknown { gap, .. } => MAIN.iter().any(|metric| metric.needs(*gap)),
        _ => matches!(it, Warning::DriftNotMeasured { .. }),
    });
    blocks.extend(unmeasured.map(|warning| Block::Note(words.warning(warning))));
    blocks.extend(completion_against_cost(subject).map(Block::Figure));
    blocks.extend([Block::Table(reliability(subject)), Block::Note(say!(words, "reliability.note"))]);
    let wants_parts = subject.run.episodes.iter().any(|episode| episode.lacks(Metric::Corrections));
    let process = [PROCESS, if wants_parts { PARTS } else { &[] }].concat();
    for (title, metrics) in [("table.quality", QUALITY), ("table.process", &process)] {
        let table = table(subject, title, metrics).without_unknown_columns();
        blocks.extend((table.columns.len() > LEADING_COLUMNS.len()).then_some(Block::Table(table)));
    }
    blocks
}

/// Narrow enough for a terminal: short headings, and no intervals.
pub(super) fn brief(subject: Subject) -> Vec<Block> {
    let metrics: Vec<_> =
        MAIN.iter().copied().filter(|metric| subject.words.has(&format!("brief.{metric}"))).collect();
    let mut table = table(subject, "table.metrics", &metrics);
    table.title = subject.outline();
    table.columns.truncate(LEADING_COLUMNS.len());
    table.columns.extend(metrics.iter().map(|metric| subject.words.name("brief", metric)));
    vec![Block::Table(table), Block::Note(say!(subject.words, "brief.note"))]
}

const LEADING_COLUMNS: &[&str] = &["suite", "arm", "tasks"];

fn table(subject: Subject, title: &str, metrics: &[Metric]) -> Table {
    let words = subject.words;
    let row = |summary: &Summary| {
        let tasks = words.count_cell(summary.tasks).behind(behind(subject, summary, None));
        let leading = [subject.suite_cell(summary.suite), Cell::text(subject.arm(&summary.arm)), tasks];
        leading.into_iter().chain(metrics.iter().map(|&metric| cell(subject, summary, metric))).collect()
    };
    let mut columns = subject.columns(LEADING_COLUMNS);
    columns.extend(metrics.iter().map(|metric| words.name("metric", metric)));
    Table { title: say!(words, title), columns, rows: subject.findings().summaries.iter().map(row).collect() }
}

pub(super) fn cell(subject: Subject, summary: &Summary, metric: Metric) -> Cell {
    let cell = subject.mean_cell(&summary.arm, metric, summary.metrics.get(&metric));
    cell.behind(behind(subject, summary, Some(metric)))
}

fn behind(subject: Subject, summary: &Summary, metric: Option<Metric>) -> Selection {
    Selection { metric, ..subject.select(Some(summary.suite), &[&summary.arm], Some(Only::Summarised)) }
}

fn reliability(subject: Subject) -> Table {
    let words = subject.words;
    let row = |summary: &Summary| {
        let episodes = || subject.select(Some(summary.suite), &[&summary.arm], None);
        let chance = |of: fn(PassK) -> f64| {
            words
                .amount_cell(Scale::Rate, summary.pass_k.map(of), None)
                .behind(behind(subject, summary, None))
        };
        vec![
            subject.suite_cell(summary.suite),
            Cell::text(subject.arm(&summary.arm)),
            subject.episode_count(summary.episodes, episodes()),
            subject.episode_count(summary.errors, episodes().with("outcome", "error")),
            words.count_cell(summary.missing),
            Cell::number(summary.pass_k.map(|pass| pass.k as f64), |k| k.to_string()),
            chance(|pass| pass.any),
            chance(|pass| pass.all),
        ]
    };
    Table {
        title: say!(words, "table.reliability"),
        columns: subject
            .columns(&["suite", "arm", "episodes", "errors", "missing", "k", "pass_any", "pass_all"]),
        rows: subject.findings().summaries.iter().map(row).collect(),
    }
}

fn completion_against_cost(subject: Subject) -> Option<Figure> {
    let words = subject.words;
    let has_place = |it: &&Summary| {
        [Metric::Completion, Metric::TotalTokens].iter().all(|axis| it.metrics.contains_key(axis))
    };
    let measured: Vec<_> = subject.findings().summaries.iter().filter(has_place).collect();
    let cost_of = |summary: &Summary| summary.metrics.get(&Metric::Cost).map(|cost| cost.mean);
    let priced =
        measured.iter().all(|it| cost_of(it).is_some()) && measured.iter().any(|it| cost_of(it) > Some(0.0));
    let (spent, title) =
        if priced { (Metric::Cost, "figure.cost") } else { (Metric::TotalTokens, "figure.tokens") };
    let point = |summary: &&Summary| {
        let x = cell(subject, summary, spent);
        let y = cell(subject, summary, Metric::Completion);
        let description = words.list([&subject.arm(&summary.arm), &y.text, &x.text]);
        let series = subject.arms().iter().position(|arm| arm.name == summary.arm)?;
        Some(Point { series, x: x.value()?, y, description, line: 0 })
    };
    let chart = |summaries: &[&Summary]| Chart {
        title: words.name("phase", summaries[0].suite),
        x_title: say!(words, "figure.per_episode", metric = words.name("metric", spent)),
        x_scale: Some(spent.scale()),
        y_scale: Scale::Rate,
        points: summaries.iter().filter_map(point).collect(),
    };
    let charts: Vec<_> = measured.chunk_by(|a, b| a.suite == b.suite).map(chart).collect();
    (!charts.is_empty()).then(|| Figure {
        name: "cost".into(),
        title: say!(words, title),
        note: say!(words, "figure.cost_note"),
        plot: Plot::Charts { series: subject.arm_labels(), charts },
    })
}

pub(super) fn tokens_by_role(subject: Subject) -> Vec<Block> {
    let words = subject.words;
    let row = |role: &RoleTokens| {
        let episodes = Selection {
            metric: Some(Metric::TotalTokens),
            ..subject.select(None, &[&role.arm], Some(Only::Summarised))
        };
        let mean = |scale, total: Option<f64>| {
            let mean = total.filter(|_| role.episodes > 0).map(|total| total / role.episodes as f64);
            words
                .amount_cell(scale, mean, None)
                .estimated_if(role.is_estimate, scale)
                .behind(episodes.clone())
        };
        let tokens = |total: u64| mean(Scale::Tokens, Some(total as f64));
        vec![
            Cell::text(subject.arm(&role.arm)),
            Cell::text(words.name("role", &role.role)),
            mean(Scale::Count, Some(role.calls as f64)),
            tokens(role.input_tokens),
            mean(Scale::Tokens, role.cached_tokens.map(|total| total as f64)),
            tokens(role.output_tokens),
            tokens(role.total_tokens),
            words.amount_cell(Scale::Rate, role.share, None).behind(episodes.clone()),
            mean(Scale::Dollars, role.cost_usd),
        ]
    };
    let rows: Vec<_> = role_tokens(subject.run).iter().map(row).collect();
    if rows.is_empty() {
        return Vec::new();
    }
    let columns =
        subject.columns(&["arm", "role", "calls", "input", "cached", "output", "total", "share", "cost"]);
    vec![
        Block::Table(Table { title: say!(words, "table.roles"), columns, rows }),
        Block::Note(say!(words, "roles.note")),
    ]
}

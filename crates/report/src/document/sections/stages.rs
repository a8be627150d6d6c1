//! Tasks in stages: the share that each arm completed, and how its figures move from stage to stage.

use phasebench_analysis::{Metric, StageSummary, Summary};

use super::{Subject, metrics};
use crate::document::{Block, Cell, Chart, Figure, Only, Plot, Point, Selection, Table, say};

const FIGURES: &[Metric] = &[
    Metric::Completion,
    Metric::DriftCount,
    Metric::InvalidStepRate,
    Metric::Corrections,
    Metric::TotalTokens,
    Metric::Cost,
];

pub(super) fn section(subject: Subject) -> Vec<Block> {
    let mut blocks = Vec::from_iter(shares(subject).map(Block::Table));
    if !subject.findings().stages.is_empty() {
        blocks.push(Block::Figure(figure(subject)));
        blocks.push(Block::Table(by_stage(subject)));
        blocks.push(Block::Note(say!(subject.words, "stages.note")));
    }
    blocks
}

/// Says how the answer counts such tasks, if the run has any.
pub(super) fn note(subject: Subject) -> Option<Block> {
    let has_stages = subject.run.manifest().tasks().any(|task| !task.stages.is_empty());
    has_stages.then(|| Block::Note(say!(subject.words, "stages.counted")))
}

pub(super) fn shares(subject: Subject) -> Option<Table> {
    let words = subject.words;
    let row = |summary: &Summary| {
        let share = metrics::cell(subject, summary, Metric::StageShare);
        Some(vec![
            subject.suite_cell(summary.suite),
            Cell::text(subject.arm(&summary.arm)),
            Cell {
                episodes: share.episodes.clone(),
                ..words.count_cell(summary.metrics.get(&Metric::StageShare)?.tasks)
            },
            share,
        ])
    };
    let rows: Vec<_> = subject.findings().summaries.iter().filter_map(row).collect();
    let mut columns = subject.columns(&["suite", "arm", "tasks"]);
    columns.push(words.name("metric", Metric::StageShare));
    (!rows.is_empty()).then(|| Table { title: say!(words, "table.stage_shares"), columns, rows })
}

fn cell(subject: Subject, summary: &StageSummary, metric: Metric) -> Cell {
    let cell = subject.mean_cell(&summary.arm, metric, summary.metrics.get(&metric));
    cell.behind(Selection { metric: Some(metric), ..behind(subject, summary) })
}

fn behind(subject: Subject, summary: &StageSummary) -> Selection {
    subject.select(None, &[&summary.arm], Some(Only::Summarised)).with("stage", summary.stage)
}

fn by_stage(subject: Subject) -> Table {
    let words = subject.words;
    let row = |it: &StageSummary| {
        let leading = [
            words.count_cell(it.stage),
            Cell::text(subject.arm(&it.arm)),
            words.count_cell(it.tasks).behind(behind(subject, it)),
        ];
        leading.into_iter().chain(FIGURES.iter().map(|metric| cell(subject, it, *metric))).collect()
    };
    let mut columns = subject.columns(&["stage", "arm", "tasks"]);
    columns.extend(FIGURES.iter().map(|metric| words.name("metric", metric)));
    let rows = subject.findings().stages.iter().map(row).collect();
    Table { title: say!(words, "table.stages"), columns, rows }.without_unknown_columns()
}

fn figure(subject: Subject) -> Figure {
    let words = subject.words;
    let summaries = &subject.findings().stages;
    let cost_of = |summary: &StageSummary| summary.metrics.get(&Metric::Cost).map(|cost| cost.mean);
    let is_priced = summaries.iter().all(|it| cost_of(it).is_some())
        && summaries.iter().any(|it| cost_of(it) > Some(0.0));
    let chart = |metric: Metric| {
        let point = |summary: &StageSummary| {
            summary.metrics.get(&metric)?;
            let y = cell(subject, summary, metric);
            let description = words.list([&subject.arm(&summary.arm), &y.text]);
            let series = subject.arms().iter().position(|arm| arm.name == summary.arm)?;
            Some(Point { series, x: summary.stage as f64, y, description, line: 0 })
        };
        Chart {
            title: words.name("metric", metric),
            x_title: say!(words, "column.stage"),
            x_scale: None,
            y_scale: metric.scale(),
            points: summaries.iter().filter_map(point).collect(),
        }
    };
    let spent = if is_priced { Metric::Cost } else { Metric::TotalTokens };
    let charts = [Metric::Completion, Metric::DriftCount, spent].map(chart);
    Figure {
        name: "stages".into(),
        title: say!(words, "figure.stages"),
        note: say!(words, "figure.stages_note"),
        plot: Plot::Charts {
            series: subject.arm_labels(),
            charts: charts.into_iter().filter(|chart| !chart.points.is_empty()).collect(),
        },
    }
}

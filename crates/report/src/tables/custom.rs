//! `bench table`: a user's own table of means, over the episodes of one run or several.

use std::collections::BTreeSet;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use phasebench_analysis::{Episode, Metric, Run};
use phasebench_metrics::columns_needing;
use polars::prelude::{
    AnyValue, Column, DataFrame, DataType, Expr, IntoLazy, NULL, SortMultipleOptions, col, len, lit, when,
};
use polars_io::parquet::write::ParquetWriter;
use serde_json::{Value, json};

use super::Table;
use crate::document::{self, Cell, Lang, formats};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TableFormat {
    #[default]
    Md,
    Csv,
    Latex,
    Parquet,
}

impl FromStr for TableFormat {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match plain(text).as_str() {
            "md" | "markdown" => Self::Md,
            "csv" => Self::Csv,
            "latex" | "tex" => Self::Latex,
            "parquet" => Self::Parquet,
            _ => bail!("unknown format `{text}`: use md, csv, latex or parquet"),
        })
    }
}

/// Every table ends with these.
const COUNTS: [&str; 3] = ["tasks", "episodes", "errors"];
/// Counts a group's episodes whose tokens are estimates. It is never shown.
const ESTIMATED: &str = "estimated episodes";
/// The columns of `episodes.csv` that hold text, even in a run where they are empty.
const TEXTS: [&str; 12] = [
    "run",
    "task",
    "family",
    "suite",
    "size",
    "arm",
    "strategy",
    "model",
    "status",
    "phase_guess",
    "episode",
    "cause",
];

/// One mean for each metric in each group. As in the report, a task's repeats are averaged first, and errors left out.
pub fn custom_table(runs: &[Run], by: &[String], metrics: &[String], format: TableFormat) -> Result<Vec<u8>> {
    let episodes = Episodes::of(runs);
    let mut by = by.iter().map(|name| episodes.column_named(name, "--by")).collect::<Result<Vec<_>>>()?;
    // A scripted control must show as one, and never be averaged with a model.
    let has_controls = episodes.each.iter().any(|episode| episode.scripted);
    if has_controls && !by.iter().any(|name| name == "scripted") {
        by.push("scripted".into());
    }
    let metrics = metrics.iter().map(|name| episodes.measure_named(name)).collect::<Result<Vec<_>>>()?;
    let mut names = BTreeSet::from(COUNTS);
    for name in by.iter().chain(metrics.iter().map(|measure| &measure.title)) {
        ensure!(
            names.insert(name),
            "the column {name} is asked for twice. Name it once, in --by or in --metric"
        );
    }
    let mut frame = episodes.means(&by, &metrics)?;
    let estimated = frame.drop_in_place(ESTIMATED)?;
    let estimated: Vec<_> = estimated.u32()?.into_no_null_iter().map(|episodes| episodes > 0).collect();
    let worded = |table| worded(table, by.len(), &estimated);
    let mut bytes = Vec::new();
    match format {
        TableFormat::Parquet => drop(ParquetWriter::new(&mut bytes).finish(&mut frame)?),
        TableFormat::Csv => bytes = values(&frame)?.to_csv()?.into(),
        TableFormat::Md => bytes = (formats::markdown::rows(&worded(values(&frame)?)) + "\n").into(),
        TableFormat::Latex => bytes = formats::latex::tabular(&worded(values(&frame)?)).into(),
    }
    Ok(bytes)
}

struct Measure {
    /// As it was asked for: `completion_rate` is the mean of `completed`.
    title: String,
    column: String,
}

/// The rows of every run's `episodes.csv`, with a column `run`.
struct Episodes<'a> {
    header: Vec<String>,
    rows: Vec<serde_json::Map<String, Value>>,
    each: Vec<&'a Episode>,
}

impl<'a> Episodes<'a> {
    fn of(runs: &'a [Run]) -> Self {
        let mut all = Self { header: vec!["run".into()], rows: Vec::new(), each: Vec::new() };
        for (run, name) in runs.iter().zip(run_names(runs)) {
            let Table { header, rows } = super::episodes(run);
            for row in rows {
                all.rows.push(header.iter().cloned().zip(row).chain([("run".into(), json!(name))]).collect());
            }
            all.each.extend(&run.episodes);
            let new: Vec<_> = header.into_iter().filter(|name| !all.header.contains(name)).collect();
            all.header.extend(new);
        }
        all
    }

    fn column_named(&self, typed: &str, flag: &str) -> Result<String> {
        let name = plain(typed);
        let name = if name == "phase" { "suite".to_owned() } else { name };
        if !self.header.contains(&name) {
            bail!("{flag} names no column `{typed}`: use {}", self.header.join(", "));
        }
        Ok(name)
    }

    fn measure_named(&self, typed: &str) -> Result<Measure> {
        let column =
            self.column_named(typed.parse().map_or(typed, |it: Metric| it.episode_column()), "--metric")?;
        ensure!(!TEXTS.contains(&column.as_str()), "{column} holds text, so it has no mean. Give it to --by");
        Ok(Measure { title: plain(typed), column })
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &Value> + Clone {
        self.rows.iter().map(move |row| row.get(name).unwrap_or(&Value::Null))
    }

    /// In the type of its values.
    fn key(&self, name: &str) -> Column {
        let values = self.values(name);
        let title = name.into();
        if TEXTS.contains(&name) || values.clone().any(Value::is_string) {
            Column::new(title, values.map(Value::as_str).collect::<Vec<_>>())
        } else if values.clone().any(Value::is_boolean) {
            Column::new(title, values.map(Value::as_bool).collect::<Vec<_>>())
        } else if values.clone().any(Value::is_f64) {
            Column::new(title, values.map(Value::as_f64).collect::<Vec<_>>())
        } else {
            Column::new(title, values.map(Value::as_i64).collect::<Vec<_>>())
        }
    }

    /// Its values, and whether each is unknown, which is not the same as a column that doesn't apply.
    fn measured(&self, Measure { title, column }: &Measure) -> [Column; 2] {
        let mut values = Vec::new();
        let mut unknown = Vec::new();
        for (value, episode) in self.values(column).zip(&self.each) {
            let value = value.as_f64().or(value.as_bool().map(f64::from));
            let has_gap =
                episode.scored.gaps.iter().any(|gap| columns_needing(*gap).contains(&column.as_str()));
            let has_no_price = column == "cost_usd" && episode.scored.numbers.total_tokens != Some(0);
            values.push(value.filter(|_| !episode.is_error()));
            unknown.push(u32::from(!episode.is_error() && value.is_none() && (has_gap || has_no_price)));
        }
        [Column::new(title.as_str().into(), values), Column::new(unknown_in(title).into(), unknown)]
    }

    fn means(&self, by: &[String], metrics: &[Measure]) -> Result<DataFrame> {
        let errors: Vec<u32> = self.each.iter().map(|episode| episode.is_error().into()).collect();
        let is_estimate =
            |episode: &&Episode| u32::from(!episode.is_error() && episode.has_estimated_tokens());
        let mut columns: Vec<Column> = by.iter().map(|name| self.key(name)).collect();
        columns.push(self.key("task").with_name("tasks".into()));
        columns.push(Column::new("errors".into(), errors));
        columns.push(Column::new(ESTIMATED.into(), self.each.iter().map(is_estimate).collect::<Vec<_>>()));
        columns.extend(metrics.iter().flat_map(|measure| self.measured(measure)));

        let keys: Vec<Expr> = by.iter().map(|name| col(name.as_str())).collect();
        let mean =
            |Measure { title, .. }: &Measure| [col(title.as_str()).mean(), col(unknown_in(title)).sum()];
        let means = || metrics.iter().flat_map(mean).chain([col("errors").sum(), col(ESTIMATED).sum()]);
        let of_task: Vec<_> = means().chain([len().alias("episodes")]).collect();
        let has_result = col("episodes").gt(col("errors")).cast(DataType::UInt32);
        let of_group: Vec<_> =
            means().chain([col("episodes").sum(), has_result.sum().alias("tasks")]).collect();
        // A mean over the episodes that happen to have a value would pass for one over them all.
        let known = |Measure { title, .. }: &Measure| {
            when(col(unknown_in(title)).gt(lit(0)))
                .then(lit(NULL))
                .otherwise(col(title.as_str()))
                .alias(title.as_str())
        };
        let counts = COUNTS.map(|name| col(name).cast(DataType::Int64));
        let shown: Vec<_> = keys
            .iter()
            .cloned()
            .chain(metrics.iter().map(known))
            .chain(counts)
            .chain([col(ESTIMATED)])
            .collect();
        let frame = DataFrame::new(self.rows.len(), columns)?
            .lazy()
            .group_by_stable([keys.clone(), vec![col("tasks")]].concat())
            .agg(of_task)
            .group_by_stable(keys.clone())
            .agg(of_group)
            .select(shown)
            .sort_by_exprs(keys, SortMultipleOptions::default().with_nulls_last(true));
        Ok(frame.collect()?)
    }
}

fn plain(typed: &str) -> String {
    typed.trim().to_lowercase().replace('-', "_")
}

fn unknown_in(title: &str) -> String {
    format!("unknown {title}")
}

/// Each folder's name, or its path where two have the same name.
fn run_names(runs: &[Run]) -> Vec<String> {
    let names: Vec<String> = runs.iter().map(document::folder_name).collect();
    match names.iter().collect::<BTreeSet<_>>().len() == names.len() {
        true => names,
        false => runs.iter().map(|run| run.folder.path().display().to_string()).collect(),
    }
}

fn values(frame: &DataFrame) -> Result<Table> {
    let value = |column: &Column, row: usize| {
        Ok(match column.get(row)? {
            AnyValue::Boolean(value) => json!(value),
            AnyValue::Int64(value) => json!(value),
            AnyValue::Float64(value) => json!(value),
            other => json!(other.get_str()),
        })
    };
    let row = |row| frame.columns().iter().map(|column| value(column, row)).collect::<Result<_>>();
    Ok(Table {
        header: frame.columns().iter().map(|column| column.name().to_string()).collect(),
        rows: (0..frame.height()).map(row).collect::<Result<_>>()?,
    })
}

/// With numbers as the report writes them. The first `keys` columns are the groups', and `estimated` is by row.
fn worded(Table { header, rows }: Table, keys: usize, estimated: &[bool]) -> document::Table {
    let words = Lang::En.words();
    let cell = |column: usize, value: Value, is_estimate: bool| match value {
        Value::Null => Cell::unknown(),
        Value::String(text) => Cell::text(text),
        Value::Number(number) if column >= keys && number.is_f64() => {
            let scale = Metric::scale_of_column(&header[column]);
            words.amount_cell(scale, number.as_f64(), None).estimated_if(is_estimate, scale)
        }
        Value::Number(number) => Cell::number(number.as_f64(), |number| number.to_string()),
        other => Cell::text(other.to_string()),
    };
    let row = |(values, &is_estimate): (Vec<Value>, &bool)| {
        values.into_iter().enumerate().map(|(column, value)| cell(column, value, is_estimate)).collect()
    };
    let rows = rows.into_iter().zip(estimated).map(row).collect();
    document::Table { title: String::new(), columns: header, rows }
}

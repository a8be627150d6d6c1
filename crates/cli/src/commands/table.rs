use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use phasebench_analysis::{Metric, Run};
use phasebench_report::{TableFormat, custom_table};
use phasebench_trace::{Experiment, some_of};

use super::output::{format_for, write_output};
use super::report::RunFlags;
use crate::display::{note_output, warn};
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Table {
    #[command(flatten)]
    runs: RunFlags,
    /// The columns of episodes.csv to group by, or `run` [default: suite,arm, after run if there are several]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    by: Vec<String>,
    /// The columns to give the means of [default: the five metrics and cost_usd]
    #[arg(long = "metric", value_name = "COLUMNS", value_delimiter = ',')]
    metrics: Vec<String>,
    /// md, csv, latex or parquet [default: by the ending of --out, or else md]
    #[arg(long)]
    format: Option<TableFormat>,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Table {
    pub(super) fn run(self) -> Result<Exit> {
        let format =
            format_for(self.out.as_deref(), self.format, ".md, .csv, .tex or .parquet")?.unwrap_or_default();
        ensure!(
            format != TableFormat::Parquet || self.out.is_some() || !io::stdout().is_terminal(),
            "Parquet is not text. Name a file with --out"
        );
        let runs = self.runs.load()?;
        let groups = ["run", "suite", "arm"].into_iter().skip(usize::from(runs.len() == 1));
        let by = named_or(&self.by, groups);
        let metrics =
            named_or(&self.metrics, Metric::HEADLINE.iter().chain(&[Metric::Cost]).map(|it| it.name()));
        let table = custom_table(&runs, &by, &metrics, format)?;

        // Other draws of one experiment may be pooled.
        let design = |run: &Run| Experiment { seed: 0, repeats: 1, ..run.manifest().experiment.clone() };
        let differences: Vec<_> =
            runs.windows(2).flat_map(|it| design(&it[0]).differences(&design(&it[1]))).collect();
        if !differences.is_empty() && !by.iter().any(|name| name.eq_ignore_ascii_case("run")) {
            warn(&format!(
                "These means pool runs of different experiments ({}). Add run to --by to keep them apart.",
                some_of(&differences)
            ));
        }
        match &self.out {
            Some(file) => write_output(file, &table)?,
            None => note_output(io::stdout().write_all(&table).and_then(|()| io::stdout().flush())),
        }
        Ok(Exit::Whole)
    }
}

fn named_or<'a>(typed: &[String], default: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names: Vec<String> = typed.iter().flat_map(|it| it.split_whitespace()).map(str::to_owned).collect();
    if names.is_empty() { default.map(str::to_owned).collect() } else { names }
}

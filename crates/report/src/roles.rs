//! What each role of each arm used, summed over the episodes behind the arm's summaries.

use phasebench_analysis::{Episode, Metric, Run};
use phasebench_metrics::RoleUsage;
use phasebench_trace::Arm;
use polars::prelude::{DataFrame, IntoLazy, PolarsResult, col, df};

pub(crate) struct RoleTokens {
    pub arm: String,
    pub role: String,
    /// The arm's episodes, whether or not this role spoke in them.
    pub episodes: usize,
    pub calls: u64,
    pub input_tokens: u64,
    pub cached_tokens: Option<u64>,
    pub output_tokens: u64,
    pub total_tokens: u64,
    pub cost_usd: Option<f64>,
    /// Some of its tokens are estimates.
    pub is_estimate: bool,
    /// Of the arm's tokens.
    pub share: Option<f64>,
}

/// By arm, and then in the order in which the roles first spoke.
pub(crate) fn role_tokens(run: &Run) -> Vec<RoleTokens> {
    let of_arm = |arm: &Arm| {
        let tasks = &run.findings.summarised[&arm.name];
        let counts = |it: &&Episode| it.arm == arm.name && !it.is_error() && tasks.contains(&it.task);
        let episodes: Vec<_> = run.episodes.iter().filter(counts).collect();
        roles_of(arm, &episodes).expect("the frame's columns and their types are fixed")
    };
    run.manifest().experiment.arms.iter().flat_map(of_arm).collect()
}

fn roles_of(arm: &Arm, episodes: &[&Episode]) -> PolarsResult<Vec<RoleTokens>> {
    if episodes.iter().any(|it| it.lacks(Metric::TotalTokens) || it.lacks(Metric::ModelCalls)) {
        return Ok(Vec::new());
    }
    let knows_cached = episodes.iter().all(|episode| episode.scored.numbers.cached_tokens.is_some());
    let sums = sum_by_role(&episodes.iter().flat_map(|episode| &episode.scored.roles).collect::<Vec<_>>())?;
    let whole: u64 = sums.column("total")?.u64()?.into_no_null_iter().sum();
    let row = |row: usize| {
        let count = |name: &str| PolarsResult::Ok(sums.column(name)?.u64()?.get(row).unwrap_or(0));
        let total_tokens = count("total")?;
        Ok(RoleTokens {
            arm: arm.name.clone(),
            role: sums.column("role")?.str()?.get(row).unwrap_or_default().to_owned(),
            episodes: episodes.len(),
            calls: count("calls")?,
            input_tokens: count("input")?,
            cached_tokens: knows_cached.then_some(count("cached")?),
            output_tokens: count("output")?,
            total_tokens,
            cost_usd: if count("unpriced")? == 0 { sums.column("cost")?.f64()?.get(row) } else { None },
            is_estimate: count("estimated")? > 0,
            share: (whole > 0).then(|| total_tokens as f64 / whole as f64),
        })
    };
    (0..sums.height()).map(row).collect()
}

fn sum_by_role(used: &[&RoleUsage]) -> PolarsResult<DataFrame> {
    let counts = |count: fn(&RoleUsage) -> u64| used.iter().map(|it| count(it)).collect::<Vec<_>>();
    let frame = df!(
        "role" => used.iter().map(|it| it.role.as_str()).collect::<Vec<_>>(),
        "calls" => counts(|it| it.calls as u64),
        "input" => counts(|it| it.usage.input),
        "cached" => counts(|it| it.usage.cached),
        "output" => counts(|it| it.usage.output),
        "total" => counts(|it| it.usage.total()),
        "estimated" => counts(|it| it.usage.estimated.into()),
        "unpriced" => counts(|it| it.cost_usd.is_none().into()),
        "cost" => used.iter().map(|it| it.cost_usd).collect::<Vec<_>>(),
    )?;
    let sums = ["calls", "input", "cached", "output", "total", "estimated", "unpriced", "cost"]
        .map(|name| col(name).sum());
    frame.lazy().group_by_stable([col("role")]).agg(sums).collect()
}

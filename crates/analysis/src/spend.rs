//! What a run paid for beside its agents' own calls.

use anyhow::Result;
use phasebench_trace::RunFolder;

use crate::Episode;

/// In dollars, as far as there are prices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OtherSpend {
    pub judges: f64,
    /// Paid requests that no trace holds.
    pub overhead: f64,
    /// The earlier attempts of episodes that started afresh.
    pub discarded: f64,
    pub discarded_tokens: f64,
}

impl OtherSpend {
    pub(crate) fn load(folder: &RunFolder, episodes: &[Episode]) -> Result<Self> {
        let judgements: f64 = episodes.iter().map(|episode| episode.judgements_usd).sum();
        let mut spend = Self {
            judges: folder.verdicts_usd()? + judgements,
            overhead: folder.overhead_usd()?,
            ..Self::default()
        };
        for key in folder.manifest().episodes() {
            for trace in folder.discarded_traces(&key.id())? {
                spend.discarded += trace.payments().sum::<f64>();
                spend.discarded_tokens +=
                    trace.model_calls().map(|call| call.usage.total() as f64).sum::<f64>();
            }
        }
        Ok(spend)
    }
}

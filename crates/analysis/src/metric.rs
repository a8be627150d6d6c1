//! The measures that are averaged, compared and gated.

use std::fmt;
use std::str::FromStr;

use phasebench_metrics::{Numbers, columns_needing};
use phasebench_trace::{Direction, Gap};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// From 0 to 1.
    Rate,
    Count,
    Tokens,
    Dollars,
    Seconds,
}

impl Scale {
    /// Whether it is worked out from a model's usage, which may be an estimate.
    pub fn is_usage(self) -> bool {
        matches!(self, Self::Tokens | Self::Dollars)
    }
}

/// A cell of `episodes.csv` as a number to average.
trait Measured {
    fn value(self) -> Option<f64>;
}

impl Measured for f64 {
    fn value(self) -> Option<f64> {
        self.is_finite().then_some(self)
    }
}

impl Measured for bool {
    fn value(self) -> Option<f64> {
        Some(f64::from(self))
    }
}

impl Measured for usize {
    fn value(self) -> Option<f64> {
        Some(self as f64)
    }
}

impl Measured for u64 {
    fn value(self) -> Option<f64> {
        Some(self as f64)
    }
}

impl<T: Measured> Measured for Option<T> {
    fn value(self) -> Option<f64> {
        self?.value()
    }
}

macro_rules! metrics {
    ($($variant:ident = $name:literal from $field:ident: $scale:ident, $better:expr;)+) => {
        /// A column of `summary.csv`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Metric {
            $($variant),+
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }

            pub fn scale(self) -> Scale {
                match self {
                    $(Self::$variant => Scale::$scale),+
                }
            }

            /// `None` where more is neither good nor bad in itself.
            pub fn better(self) -> Option<Direction> {
                match self {
                    $(Self::$variant => $better),+
                }
            }

            /// One episode's value.
            pub fn of(self, numbers: &Numbers) -> Option<f64> {
                match self {
                    $(Self::$variant => numbers.$field.value()),+
                }
            }

            /// Its column of `episodes.csv`.
            pub fn episode_column(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($field)),+
                }
            }
        }
    };
}

const MORE: Option<Direction> = Some(Direction::Higher);
const LESS: Option<Direction> = Some(Direction::Lower);

metrics! {
    Completion = "completion_rate" from completed: Rate, MORE;
    TestPassRate = "test_pass_rate" from test_pass_rate: Rate, MORE;
    DriftCount = "drift_count" from drift_count: Count, LESS;
    DriftRate = "drift_rate" from drift_rate: Rate, LESS;
    InvalidStepRate = "invalid_step_rate" from invalid_step_rate: Rate, LESS;
    Corrections = "corrections" from corrections: Count, None;
    TotalTokens = "total_tokens" from total_tokens: Tokens, LESS;
    Cost = "cost_usd" from cost_usd: Dollars, LESS;
    Completeness = "completeness" from completeness: Rate, MORE;
    InterfaceConsistency = "interface_consistency" from interface_consistency: Rate, MORE;
    RootCauseCorrect = "root_cause_correct" from root_cause_correct: Rate, MORE;
    AnswerRecall = "answer_recall" from answer_recall: Rate, MORE;
    AnswerPrecision = "answer_precision" from answer_precision: Rate, MORE;
    Steps = "steps" from steps: Count, LESS;
    MalformedCalls = "malformed_calls" from malformed_calls: Count, LESS;
    InvalidSteps = "invalid_steps" from invalid_steps: Count, LESS;
    PlanCorrections = "plan_corrections" from plan_corrections: Count, None;
    CorrectionsWithPlan = "corrections_with_plan" from corrections_with_plan: Count, None;
    JudgedCorrections = "judged_corrections" from judged_corrections: Count, None;
    SuspectCoverage = "suspect_coverage" from suspect_coverage: Rate, MORE;
    StepsToRootCause = "steps_to_root_cause" from steps_to_root_cause: Count, LESS;
    Replans = "replans" from replans: Count, None;
    ModelCalls = "model_calls" from model_calls: Count, LESS;
    InputTokens = "input_tokens" from input_tokens: Tokens, LESS;
    OutputTokens = "output_tokens" from output_tokens: Tokens, LESS;
    Seconds = "seconds" from seconds: Seconds, LESS;
    IdenticalSteps = "identical_steps" from identical_steps: Count, LESS;
    UndoCorrections = "undo_corrections" from undo_corrections: Count, None;
    StatedCorrections = "stated_corrections" from stated_corrections: Count, None;
    RereadSteps = "reread_steps" from reread_steps: Count, LESS;
    TargetPassRate = "target_pass_rate" from target_pass_rate: Rate, MORE;
    BrokenTests = "broken_tests" from broken_tests: Count, LESS;
    StageShare = "stage_share" from stage_share: Rate, MORE;
}

impl Metric {
    /// The five metrics.
    pub const HEADLINE: &[Self] =
        &[Self::Completion, Self::DriftCount, Self::InvalidStepRate, Self::Corrections, Self::TotalTokens];

    /// The five, the cost in dollars and the share of stages. No other can make an arm a winner.
    pub fn can_win(self) -> bool {
        matches!(self, Self::Cost | Self::StageShare) || Self::HEADLINE.contains(&self)
    }

    /// Of any column of `episodes.csv` that has a mean, or of a metric by its own name.
    pub fn scale_of_column(name: &str) -> Scale {
        let yes_or_no =
            ["tokens_estimated", "corrections_partial", "looked_for_hidden", "ended_broken", "scripted"];
        match name.parse::<Self>() {
            Ok(metric) => metric.scale(),
            Err(_) if name.ends_with("_tokens") => Scale::Tokens,
            Err(_) if name.ends_with("_usd") => Scale::Dollars,
            Err(_) if yes_or_no.contains(&name) => Scale::Rate,
            Err(_) => Scale::Count,
        }
    }

    /// Whether one episode's value is 0 or 1.
    pub(crate) fn is_yes_or_no(self) -> bool {
        matches!(self, Self::Completion | Self::RootCauseCorrect)
    }

    /// Whether a trace with this gap can't give it.
    pub fn needs(self, gap: Gap) -> bool {
        columns_needing(gap).contains(&self.episode_column())
    }

    /// Whether it says how the work was done, so that an arm could look good on it by doing nothing.
    pub fn is_process(self) -> bool {
        !matches!(
            self,
            Self::Completion
                | Self::StageShare
                | Self::TestPassRate
                | Self::TargetPassRate
                | Self::Completeness
                | Self::RootCauseCorrect
                | Self::AnswerRecall
                | Self::AnswerPrecision
        )
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl FromStr for Metric {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let wanted = text.trim().to_ascii_lowercase().replace('-', "_");
        let named = |metric: &&Self| metric.name() == wanted || metric.episode_column() == wanted;
        Self::ALL.iter().find(named).copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|metric| metric.name()).collect();
            anyhow::anyhow!("unknown metric `{text}`: use {}", names.join(", "))
        })
    }
}

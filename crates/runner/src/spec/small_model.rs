//! Defaults that let a small model on a CPU get through a run.

use std::num::{NonZeroU64, NonZeroUsize};

use phasebench_agent::ToolCalls;
use phasebench_local::LocalModel;

use super::RunSpec;
use crate::selection::keep_smallest;

/// The sample has no time limit: on a CPU, a clock would leave a strategy of several roles fewer steps.
const SAMPLE_STEPS: NonZeroUsize = NonZeroUsize::new(10).unwrap();

impl RunSpec {
    pub(super) fn shrink_to_sample(&mut self) {
        let repeats = self.repeats() as usize;
        let settings = &mut self.settings;
        if settings.task.is_empty() && settings.preset.is_none() && settings.limit.is_none() {
            keep_smallest(&mut self.tasks);
        }
        let episodes = self.tasks.len() * self.arms.len() * repeats;
        let steps = *settings.step_limit.get_or_insert(SAMPLE_STEPS);
        let ids: Vec<&str> = self.tasks.iter().map(|task| task.id.as_str()).collect();
        self.notices.push(format!(
            "No model is set, so a sample runs on a small local model, with no key: {} in {episodes} episodes \
             of up to {steps} steps each. On two cores a step can take a minute. `-m local` runs everything.",
            ids.join(" and "),
        ));
    }

    /// The same for every arm. Small models make no native calls, and have little room and one CPU to share.
    pub(super) fn suit_a_small_model(&mut self) {
        let all_are_small = self.live_models().into_iter().all(LocalModel::is_named_by);
        let settings = &mut self.settings;
        settings.tool_calls.get_or_insert(ToolCalls::Json);
        settings.jobs.get_or_insert(NonZeroUsize::MIN);
        settings.output_limit = settings.output_limit.or(NonZeroUsize::new(3000));
        settings.view_limit = settings.view_limit.or(NonZeroUsize::new(4000));
        settings.max_output_tokens =
            settings.max_output_tokens.or(NonZeroU64::new(1024).filter(|_| all_are_small));
        let instant = "For a result within a minute, use `-m oracle` (scripted), or in a clone \
                       `-m replay/results/sample`, which plays back a recorded run.";
        self.notices.push(instant.to_owned());
    }
}

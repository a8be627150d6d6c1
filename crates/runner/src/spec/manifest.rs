//! The experiment as `run.json` records it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use phasebench_trace::{Experiment, FORMAT, Hash, Machine, Manifest};
use serde_json::json;

use super::RunSpec;
use crate::arms::ArmSpec;
use crate::settings::{EpisodeSettings, Recorded, Seconds, Size};

impl RunSpec {
    /// With the defaults filled in, so that a later change of them can't alter a replay.
    pub(crate) fn recorded(&self) -> Recorded {
        let settings = &self.settings;
        let rules = self.rules();
        let digest = |server| Hash::of(json!(server).to_string()).short();
        Recorded {
            episode: EpisodeSettings {
                step_limit: NonZeroUsize::new(rules.limits.steps),
                command_timeout: Some(Seconds(rules.command_timeout)),
                memory_limit: Some(Size(settings.command_limits().memory_bytes)),
                output_limit: NonZeroUsize::new(rules.output_bytes),
                view_limit: NonZeroUsize::new(self.view_bytes()),
                tool_calls: Some(rules.tool_calls),
                ..settings.of_episodes()
            },
            api: settings.api,
            temperature: settings.temperature,
            max_output_tokens: settings.max_output_tokens,
            reasoning_effort: settings.reasoning_effort.clone(),
            mcp: settings.mcp.iter().map(|(name, server)| (name.clone(), digest(server))).collect(),
            reference_plans: self.reference_plans.digests(),
            judge: self.answer_judge().map(str::to_owned),
            ..Recorded::default()
        }
    }

    /// `of_models` holds the settings that are known only once the models are: their prices and windows.
    pub(crate) fn manifest(&self, mut machine: Machine, of_models: Recorded) -> Manifest {
        let settings = &self.settings;
        let mut recorded = self.recording.as_ref().map_or(&of_models, |it| &it.settings).by_name();
        recorded.extend(Recorded { sandbox: Some(machine.sandbox.clone()), ..self.recorded() }.by_name());

        machine.platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        machine.versions.insert("phasebench".to_owned(), env!("CARGO_PKG_VERSION").to_owned());
        machine.commits = Vec::from_iter(settings.commit.clone());
        machine.server = settings.client_settings().public_base_url();
        machine.tasks_folder = settings.tasks.as_deref().and_then(|folder| std::path::absolute(folder).ok());
        Manifest {
            note: settings.note.clone().map(|note| note.0),
            imported: BTreeMap::new(),
            stopped_after: BTreeMap::new(),
            format: FORMAT,
            created: format!("{:.3}", jiff::Timestamp::now()),
            machine,
            shard: settings.shard.map(|it| it.0),
            experiment: Experiment {
                repeats: self.repeats(),
                seed: settings.seed.unwrap_or(0),
                decision: self.decision_rule(),
                settings: recorded,
                tools: phasebench_agent::tool_descriptions(),
                arms: self.arms.iter().map(ArmSpec::record).collect(),
                hypotheses: self.hypotheses(),
                tasks: self.facts.clone(),
            },
        }
    }
}

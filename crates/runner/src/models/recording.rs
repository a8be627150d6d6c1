//! `replay/DIR`: a run's recorded replies, played through the real tools.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures::future::BoxFuture;
use phasebench_agent::{Call, Model};
use phasebench_model::{Completion, Failure};
use phasebench_trace::{Event, Manifest, RunFolder, StageTrace, Status, TaskFacts};

use crate::Settings;
use crate::arms::{ArmSpec, strategy_named};
use crate::settings::{Recorded, words};

pub(crate) struct Recording {
    folder: RunFolder,
    /// Marked as played back.
    pub settings: Recorded,
}

impl Recording {
    pub(crate) fn named_in(settings: &Settings) -> Result<Option<Self>> {
        let Some(path) = settings.model.iter().find_map(|model| model.strip_prefix("replay/")) else {
            return Ok(None);
        };
        ensure!(settings.model.len() == 1, "replay/{path} brings its own arms, so it must be the only model");
        let folder = RunFolder::open(Path::new(path))?;
        ensure!(
            !folder.manifest().is_imported(),
            "{path} holds imported logs, which have no tasks to play them on. Use `bench report`"
        );
        let mut settings = Recorded::of(&folder)?;
        settings.replay_of.get_or_insert_with(|| folder.manifest().created.clone());
        Ok(Some(Self { folder, settings }))
    }

    pub(crate) fn folder(&self) -> &RunFolder {
        &self.folder
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        self.folder.manifest()
    }

    /// Gives `settings` the recorded limits, which the replies depend on, and returns the recorded arms.
    pub(crate) fn restore(&self, settings: &mut Settings) -> Result<Vec<ArmSpec>> {
        let Manifest { experiment, machine, note, .. } = self.manifest();
        settings.restore(&self.settings.episode);
        settings.repeats = settings.repeats.or(NonZeroU32::new(experiment.repeats));
        settings.seed.get_or_insert(experiment.seed);
        settings.decide.get_or_insert(crate::DecideChoice(experiment.decision.decide));
        settings.margin.get_or_insert(crate::Margin(experiment.decision.margin));
        settings.note = settings.note.take().or_else(|| note.clone().map(crate::Note));
        settings.tasks = settings.tasks.take().or_else(|| machine.tasks_folder.clone());
        if settings.task.is_empty() && settings.preset.is_none() {
            let is_wanted = |typed: &[String], own: &str| {
                typed.is_empty() || words(typed).iter().any(|it| it.eq_ignore_ascii_case(own) || *it == "all")
            };
            let wanted = self.manifest().tasks().filter(|task| {
                is_wanted(&settings.suite, task.suite.name()) && is_wanted(&settings.size, task.size.name())
            });
            settings.task = wanted.map(|task| task.id.clone()).collect();
        }

        ensure!(settings.agent.is_empty(), "an outside agent can't be played back. Leave --agent out");
        let strategies =
            words(&settings.strategy).into_iter().map(strategy_named).collect::<Result<Vec<_>>>()?;
        let mut arms = experiment.arms.clone();
        arms.retain(|arm| strategies.is_empty() || strategies.iter().any(|it| it.name == arm.strategy));
        ensure!(
            !arms.is_empty(),
            "{} has no arm with that strategy. Leave -s out",
            self.folder.path().display()
        );
        arms.iter().map(|arm| ArmSpec::recorded(arm, &self.folder.blobs())).collect()
    }

    pub(crate) fn check_tasks(&self, tasks: &[TaskFacts]) -> Result<()> {
        let folder = self.folder.path().display();
        for task in tasks {
            match self.manifest().tasks().find(|recorded| recorded.id == task.id) {
                None => bail!("{folder} has no recording of task {}. Leave it out", task.id),
                Some(recorded) if recorded.hash != task.hash => {
                    bail!(
                        "task {} has changed since {folder} was recorded. Play it with the task as it was",
                        task.id
                    )
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// An episode without stages is its own first.
    pub(crate) fn stage(&self, episode: &str, number: usize) -> Result<Arc<StageTrace>> {
        let folder = self.folder.path().display();
        let trace = self.folder.trace(episode)?.with_context(|| format!("{folder} has no such episode"))?;
        let stage = trace.each_stage().into_iter().find(|stage| stage.number == number);
        stage.map(Arc::new).with_context(|| format!("in {folder}, the episode never came to stage {number}"))
    }

    pub(crate) fn playback(&self, model: &str, stage: &Arc<StageTrace>) -> Playback {
        let window = self.settings.context_windows.get(model).copied();
        Playback { model: model.to_owned(), window, stage: Arc::clone(stage) }
    }
}

pub(crate) struct Playback {
    model: String,
    window: Option<u64>,
    stage: Arc<StageTrace>,
}

impl Model for Playback {
    fn name(&self) -> &str {
        &self.model
    }

    fn context_window(&self) -> Option<u64> {
        self.window
    }

    fn reply<'a>(&'a self, call: Call<'a>) -> BoxFuture<'a, Result<Completion, Failure>> {
        let in_lane = self.stage.trace.records().iter().filter(|record| record.lane == call.lane);
        let mut calls =
            in_lane.filter_map(|it| if let Event::ModelCall(call) = &it.event { Some(call) } else { None });
        let recorded = calls.nth(call.turn).filter(|recorded| recorded.role == call.role.name()).cloned();
        Box::pin(std::future::ready(match (recorded, self.stage.trace.stop()) {
            (Some(it), _) => Ok(Completion {
                reply: it.reply,
                usage: it.usage,
                cost_usd: it.cost_usd,
                warnings: it.warnings,
            }),
            (None, Some(stop)) if stop.status == Status::ContextLimit => {
                Err(Failure::ContextOverflow(stop.reason.clone()))
            }
            (None, _) => {
                Err(Failure::Refused("the recording has no reply for this point of the episode".to_owned()))
            }
        }))
    }
}

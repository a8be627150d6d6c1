//! `bench fork`: carrying an episode on from one of its steps, under each strategy.

mod origin;
mod outline;
mod steps;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use phasebench_agent::{Handover, HarnessError, Limits, Restorer, ToolCalls};
use phasebench_checkout::Cache;
use phasebench_trace::{
    Change, Contents, EpisodeKey, Hash, Record, RunLock, Status, changed_tree, net_changes,
};

pub use self::origin::Origin;
pub use self::outline::{ForkPreview, preview_forks};
use self::outline::{Outline, Slot};
pub use self::steps::Steps;
use crate::Update;
use crate::answer_judge::{AnswerJudge, Source};
use crate::arms::ArmSpec;
use crate::episode::Context;
use crate::loopback::jobs_at_most;
use crate::models::{LiveModels, RunBudget};
use crate::pool::WorkerPool;
use crate::ready_task::ReadyTask;
use crate::ready_tasks::ReadyTasks;
use crate::run::agents;
use crate::stored::reopen::{connect_judge_again, open_sandbox_again};
use crate::{Ending, Observer, Settings};

/// Where an episode stood after a step. Every strategy's forks start from the same one.
pub(crate) struct Point {
    pub handover: Handover,
    pub limits: Limits,
    /// The blob that lists the files as they then were.
    pub files: Hash,
    /// How those differ from the task's starting files.
    pub changes: Vec<Change>,
    /// The answers to the stages before this point's.
    pub answers: Vec<String>,
    /// The blob that lists the files that its stage began with.
    pub stage_files: Hash,
    /// The episode's, from its start to this point.
    records: Vec<Record>,
}

impl Point {
    /// Starting a fork afresh would not mend a failure here, so it is an error like any other.
    pub(crate) async fn restore(&self, restorer: &mut Restorer) -> Result<(), HarnessError> {
        match restorer.restore_origin(&self.records).await {
            Err(HarnessError::Diverged(why)) => Err(HarnessError::Episode(format!(
                "the episode can't be brought back to this step: {why}. Fork it before that"
            ))),
            restored => restored,
        }
    }
}

/// What sets a fork apart from an episode of the run.
#[derive(Clone)]
pub(crate) struct Fork {
    pub id: String,
    pub point: Arc<Point>,
}

impl Fork {
    pub(crate) fn id_or(fork: Option<&Self>, key: EpisodeKey<'_>) -> String {
        fork.map_or_else(|| key.id(), |fork| fork.id.clone())
    }
}

/// Forks whose run is locked, and whose task and models are ready.
pub struct Forker {
    pool: WorkerPool,
    /// Each with the place of its arm, and its repeat.
    pending: Vec<(Fork, usize, u32)>,
    total: usize,
}

impl Forker {
    /// Goes from the cheapest checks to the dearest, as a run does.
    pub async fn prepare(
        origin: Origin,
        settings: Settings,
        at: &[Steps],
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let cache = Cache::locate()?;
        let lock = RunLock::take(origin.folder.path())?;
        let mut outline = Outline::new(origin, settings, at, &cache)?;
        let Outline { origin, spec, .. } = &mut outline;
        let (_, sandbox) = open_sandbox_again(&origin.folder, &spec.settings, &cache).await?;
        for notice in &spec.notices {
            observer.notice(notice);
        }
        spec.settings.jobs = jobs_at_most(spec.settings.jobs, &spec.tasks, &sandbox, &*observer);
        let budget = Arc::new(RunBudget::new(spec.settings.budget.map(|it| it.0)));
        let live =
            LiveModels::connect(&spec.live_models(), &spec.settings, &cache, &budget, &*observer).await?;
        for arm in &mut spec.arms {
            arm.rename_models(|name| Some(live.get(name)?.name().to_owned()));
        }

        let series = outline.series()?;
        let mut slots = outline.slots(&series)?;
        let total = slots.len();
        for trace in slots.iter().flat_map(|slot| &slot.trace) {
            budget.count(trace);
        }
        for slot in &slots {
            budget.count_discarded(&outline.origin.folder.forks(), &slot.id)?;
        }
        slots.retain(|slot| !slot.is_done());
        let Outline { origin, spec, points, .. } = outline;
        let folder = origin.folder.forks();
        let blobs = origin.folder.blobs();
        budget.open(&folder)?;
        let mut judge = None;
        let mut ready_tasks = ReadyTasks::default();
        let mut pending = Vec::new();
        if !slots.is_empty() {
            live.probe(spec.rules().tool_calls == ToolCalls::Native, &*observer).await?;
            if let Some(name) = spec.answer_judge() {
                let connected = match live.get(name) {
                    Some(model) => AnswerJudge::new(name, Source::Live(Arc::clone(model))),
                    None => {
                        connect_judge_again(&origin.folder, name, &spec.settings, &budget, &*observer).await?
                    }
                };
                // The forks' answers are new, so stored verdicts won't do.
                connected.ensure_reachable()?;
                judge = Some(connected.storing_in(&folder, Some(&origin.folder)));
            }
            let task = &spec.tasks[0].pinned_to(origin.trace.start().image.clone());
            let start = blobs.tree(&origin.trace.start().files)?;
            let prepared = task.prepare(&cache, &sandbox, &|text| observer.notice(text)).await?;
            ensure!(
                *prepared.snapshot().tree() == start,
                "the starting files of task {} have changed since the run. Restore them to fork its episodes",
                task.id
            );
            let ready = ReadyTask::new(&spec, task, &origin.task, prepared, &folder).await;
            ready_tasks.keep(&task.id, ready.with_context(|| format!("task {}", task.id))?);

            let window = spec.live_models().into_iter().filter_map(|name| live.get(name)?.window()).min();
            let point = |(step, limits): (usize, Limits)| -> Result<_> {
                let handover = Handover::after(origin.up_to(step), &blobs, window, limits.steps)?;
                let stage = origin.stage_of(step);
                let changes = net_changes(stage.inherited.iter().chain(&handover.changes));
                let files = blobs.put_tree(&changed_tree(start.clone(), &changes))?;
                let answers = origin.answers_before(stage);
                let stage_files = stage.trace.start().files;
                let records = origin.trace.through_step(step, stage.number).to_vec();
                Ok((
                    step,
                    Arc::new(Point { handover, limits, files, changes, answers, stage_files, records }),
                ))
            };
            let points: BTreeMap<_, _> = points.into_iter().map(point).collect::<Result<_>>()?;
            let fork = |Slot { id, arm, step, repeat, .. }| {
                (Fork { id, point: Arc::clone(&points[&step]) }, arm, repeat)
            };
            pending = slots.into_iter().map(fork).collect();
        }
        let agents = agents(&spec, &folder, None, BTreeMap::new())?;
        series.iter().try_for_each(|series| origin.folder.add_fork_series(series))?;
        let context = Context { spec, folder, sandbox, live, judge, agents, ready_tasks, cache, observer };
        context.try_checks(context.ready_tasks.kept()).await?;
        Ok(Self { pool: WorkerPool::new(context, budget, lock), pending, total })
    }

    /// Runs the forks that are not yet graded.
    pub async fn run(&mut self) -> Result<Ending> {
        let context = Arc::clone(&self.pool.context);
        let task = &context.spec.facts[0];
        let arms = Vec::from_iter(context.spec.arms.iter().map(ArmSpec::record));
        let due = self
            .pending
            .iter()
            .cloned()
            .map(|(fork, arm, repeat)| (EpisodeKey { task, arm: &arms[arm], repeat }, Some(fork)));
        context
            .observer
            .update(Update::Scheduled { total: self.total, done: self.total - self.pending.len() });
        self.pool.run_all(due.collect()).await?;
        Ok(self.pool.ending())
    }

    /// After an interrupt: ends the forks in flight and their sandboxes. Their traces stand as they are.
    pub async fn abandon(&mut self) {
        self.pool.abandon().await;
    }

    /// Whether every fork that was asked for has its grade.
    pub fn is_whole(&self) -> Result<bool> {
        for (fork, ..) in &self.pending {
            if self.pool.context.folder.trace(&fork.id)?.is_none_or(|trace| trace.status() == Status::Error) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

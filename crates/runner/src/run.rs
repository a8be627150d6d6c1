//! A run from its settings to its last episode.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use phasebench_agent::{Agent, Memory, Reviewer, ToolCalls};
use phasebench_analysis::Run;
use phasebench_checkout::{Cache, ImageStore, Program, Sandbox};
use phasebench_task::Task;
use phasebench_trace::{EpisodeKey, Machine, RunFolder, Status};

use crate::answer_judge::{AnswerJudge, Source};
use crate::episode::Context;
use crate::loopback::jobs_at_most;
use crate::models::{LiveModels, Recording, RunBudget, check_names, describe_routes};
use crate::pool::WorkerPool;
use crate::ready_tasks::ReadyTasks;
use crate::schedule::in_running_order;
use crate::spec::RunSpec;
use crate::stored::judge;
use crate::{Ending, Forecast, Observer, Settings, Update, folder, outside};

/// A run whose folder is claimed and whose tasks and models are ready.
pub struct Runner {
    pool: WorkerPool,
    /// With the rounds that `--decide` has left out since the run began.
    folder: RunFolder,
    /// Places in the running order.
    pending: Vec<usize>,
}

impl Runner {
    /// Goes from the cheapest checks to the dearest, so that a mistake costs no download and no money.
    pub async fn prepare(
        settings: Settings,
        observer: Arc<dyn Observer>,
        reviewer: Option<Arc<dyn Reviewer>>,
    ) -> Result<Self> {
        let cache = Cache::locate()?;
        let mut spec = RunSpec::new(settings, &cache)?;
        let wants_review = spec.arms.iter().any(|arm| arm.reviews());
        ensure!(
            !wants_review || reviewer.is_some(),
            "reviewing plans needs a terminal. Run in one, or give --plan FILE"
        );
        let settings = spec.settings.clone();
        let names: BTreeSet<&str> =
            spec.live_models().into_iter().chain(judge::judge_name(&settings)?).collect();
        check_names(&names, &settings)?;

        let own_folder =
            std::path::absolute(settings.out.clone().unwrap_or_else(|| PathBuf::from("results")))?;
        let sandbox = settings.open_sandbox(&spec.tasks, &[own_folder]).await?;
        let images = describe_images(&spec, &sandbox, &cache).await?;
        for notice in &spec.notices {
            observer.notice(notice);
        }
        if settings.budget.is_some()
            && let Some(warning) = Forecast::of(&spec)?.over_budget
        {
            observer.notice(&warning);
        }
        let mut programs =
            outside::prepare(&spec.arms, &cache, &sandbox, &|text| observer.notice(text)).await?;
        let budget = Arc::new(RunBudget::new(settings.budget.map(|it| it.0)));
        let live = LiveModels::connect(&names, &settings, &cache, &budget, observer.as_ref()).await?;
        for route in describe_routes(&names, &settings)? {
            observer.notice(&route);
        }
        for arm in spec.arms.iter_mut() {
            arm.rename_models(|name| Some(live.get(name)?.name().to_owned()));
        }
        spec.settings.jobs = jobs_at_most(settings.jobs, &spec.tasks, &sandbox, observer.as_ref());
        outside::describe_run(&mut programs, &spec, &live)?;
        spec.settings.judge =
            settings.judge.as_deref().and_then(|name| Some(live.get(name)?.name().to_owned()));

        let mut machine = Machine { sandbox: sandbox.kind().to_string(), ..Machine::default() };
        machine
            .versions
            .extend(live.engine_version().map(|version| ("engine".to_owned(), version.to_owned())));
        machine.versions.extend(images.map(|it| ("images".to_owned(), it)));
        let manifest = spec.manifest(machine, live.settings_of(&spec.live_models()));
        let builds = manifest.machine.builds();
        let probe = || live.probe(spec.rules().tool_calls == ToolCalls::Native, observer.as_ref());
        let (folder, lock, pending) = match settings.out.as_deref().filter(|out| RunFolder::exists(out)) {
            Some(out) => {
                let (folder, lock) = folder::claim(out, manifest)?;
                let mut folder = folder::note_stops(folder)?;
                let pending = count_spent_and_find_pending(&folder, &budget)?;
                if !pending.is_empty() {
                    probe().await?;
                    if let Some(notice) = folder::other_build(folder.manifest(), settings.commit.as_deref()) {
                        observer.notice(&notice);
                    }
                    folder = folder::add_builds(folder, &builds)?;
                }
                (folder, lock, pending)
            }
            None => {
                probe().await?;
                let (folder, lock) =
                    folder::claim(&settings.out.clone().map_or_else(folder::fresh_default, Ok)?, manifest)?;
                let pending = count_spent_and_find_pending(&folder, &budget)?;
                (folder, lock, pending)
            }
        };

        let agents = agents(&spec, &folder, reviewer, programs)?;
        let judge = spec.answer_judge().map(|name| {
            let source = live.get(name).cloned().map_or(Source::Recording, Source::Live);
            AnswerJudge::new(name, source).storing_in(&folder, spec.recording.as_ref().map(Recording::folder))
        });
        if let Some(judge) = judge.as_ref().filter(|_| spec.recording.is_none()) {
            observer.notice(&format!("{} grades the answers that have a rubric.", judge.name()));
        }
        let mut context = Context {
            spec,
            folder,
            sandbox,
            live,
            judge,
            agents,
            ready_tasks: ReadyTasks::default(),
            cache,
            observer,
        };
        context.ready_tasks = prepare_tasks(&context, &pending).await?;
        context.try_checks(context.ready_tasks.kept()).await?;
        Ok(Self { folder: context.folder.clone(), pool: WorkerPool::new(context, budget, lock), pending })
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Runs what is not yet graded, and then has a judge that was named count the corrections.
    pub async fn run(&mut self) -> Result<Ending> {
        let context = Arc::clone(&self.pool.context);
        let budget = Arc::clone(&self.pool.budget);
        let order = in_running_order(context.folder.manifest());
        let due: Vec<_> = self.pending.iter().map(|place| order[*place]).collect();
        context.observer.update(Update::Scheduled { total: order.len(), done: order.len() - due.len() });
        match context.spec.decision_rule().decide {
            Some(_) => self.run_in_rounds(&due).await?,
            None => self.run_all(&due).await?,
        }
        if context.spec.tasks.iter().any(Task::has_image) {
            context.ready_tasks.hold(None);
            ImageStore::of(&context.cache)?.make_room(0, &|text| context.observer.notice(text)).await?;
        }
        let settings = &context.spec.settings;
        if let Some(judge) = settings.judge.as_deref().and_then(|name| context.live.get(name))
            && budget.stop_reason().is_none()
            && let Err(error) = judge::judge_all(&context.folder, judge, settings.job_count()).await
        {
            budget.stop(format!("{error:#}"));
        }
        Ok(self.pool.ending())
    }

    async fn run_all(&mut self, due: &[EpisodeKey<'_>]) -> Result<()> {
        self.pool.run_all(due.iter().map(|key| (*key, None)).collect()).await
    }

    /// Each round's errors are tried once more before it is looked at, since they widen every interval.
    async fn run_in_rounds(&mut self, due: &[EpisodeKey<'_>]) -> Result<()> {
        let observer = Arc::clone(&self.pool.context.observer);
        for round in due.chunk_by(|one, next| one.repeat == next.repeat) {
            let is_needed =
                |key: &&EpisodeKey| key.repeat <= self.folder.manifest().rounds(key.arm, key.task.suite);
            let needed: Vec<_> = round.iter().filter(is_needed).copied().collect();
            observer.update(Update::Rescheduled { more: needed.len() as isize - round.len() as isize });
            self.run_all(&needed).await?;
            if needed.is_empty() || self.pool.budget.stop_reason().is_some() {
                continue;
            }
            let mut errors = Vec::new();
            for key in needed {
                let trace = self.folder.trace(&key.id())?;
                errors.extend(
                    trace.filter(|it| it.status() == Status::Error && !it.error_lasts()).map(|_| key),
                );
            }
            observer.update(Update::Rescheduled { more: errors.len() as isize });
            self.run_all(&errors).await?;
            self.folder = folder::note_stops(self.folder.clone())?;
        }
        Ok(())
    }

    /// If the budget stopped the run: how much more would finish it.
    pub fn cost_to_finish(&self, run: &Run) -> Result<Option<String>> {
        let Some(spent) = self.pool.budget.spent_if_run_out() else { return Ok(None) };
        crate::forecast::to_finish(&self.pool.context.spec, run, spent)
    }

    /// After an interrupt: ends the episodes in flight and their sandboxes. Their traces stand as they are.
    pub async fn abandon(&mut self) {
        self.pool.abandon().await;
    }
}

/// Counts what is already spent, and returns the places of the episodes that have no grade.
fn count_spent_and_find_pending(folder: &RunFolder, budget: &RunBudget) -> Result<Vec<usize>> {
    budget.open(folder)?;
    let mut pending = Vec::new();
    for (place, key) in in_running_order(folder.manifest()).iter().enumerate() {
        let trace = folder.trace(&key.id())?;
        if let Some(trace) = &trace {
            budget.count(trace);
        }
        budget.count_discarded(folder, &key.id())?;
        if trace.is_none_or(|trace| trace.status() == Status::Error) {
            pending.push(place);
        }
    }
    Ok(pending)
}

pub(crate) fn agents(
    spec: &RunSpec,
    folder: &RunFolder,
    reviewer: Option<Arc<dyn Reviewer>>,
    mut programs: BTreeMap<String, Program>,
) -> Result<BTreeMap<String, Agent>> {
    let mut agents = BTreeMap::new();
    for arm in &spec.arms {
        for template in arm.prompts.sources().values() {
            folder.blobs().put(template)?;
        }
        let agent = Agent {
            strategy: arm.strategy,
            options: arm.options.clone(),
            prompts: arm.prompts.clone(),
            fixed_plan: arm.fixed_plan.clone(),
            reviewer: reviewer.clone().filter(|_| arm.reviews()),
            memory: arm.memory_file(folder.path()).map(Memory::open).transpose()?,
            program: programs.remove(&arm.name),
        };
        agents.insert(arm.name.clone(), agent);
    }
    Ok(agents)
}

/// Fails if the run needs images and can't have them. Otherwise says what fetches and runs any.
async fn describe_images(spec: &RunSpec, sandbox: &Sandbox, cache: &Cache) -> Result<Option<String>> {
    if !sandbox.kind().is_container() && !spec.tasks.iter().any(Task::has_image) {
        return Ok(None);
    }
    ImageStore::of(cache)?;
    let host = sandbox.image_host().await?;
    Ok(Some(format!("{}, run by {}", host.engine, host.kind())))
}

/// Tasks without an image are prepared before the first episode, so that a broken one stops the run while it is free.
async fn prepare_tasks(context: &Context, pending: &[usize]) -> Result<ReadyTasks> {
    let order = in_running_order(context.folder.manifest());
    let needed: BTreeSet<&str> = pending.iter().map(|place| order[*place].task.id.as_str()).collect();
    let mut ready_tasks = ReadyTasks::default();
    for task in
        context.spec.tasks.iter().filter(|task| !task.has_image() && needed.contains(task.id.as_str()))
    {
        ready_tasks.keep(&task.id, context.prepare(&task.id).await?);
    }
    Ok(ready_tasks)
}

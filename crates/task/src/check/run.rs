//! Runs the check's command on a fresh checkout, or in the image where an agent worked.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use phasebench_checkout::{Output, Overgrown, SavedWorkspace, Workspace};
use phasebench_language::{Language, python};
use phasebench_trace::{Change, Hash};
use regex::regex;
use tokio::sync::OnceCell;

use super::junit::Report;
use super::{Checker, apart, reports, tripwire, watch};
use crate::action::Action;

const DEFAULT_TIMEOUT_SECONDS: u32 = 600;
const PYTEST_USAGE_ERROR: i32 = 4;
/// Where pytest is asked to report when the task names no report.
const OWN_REPORT: &str = ".phasebench-junit.xml";

#[derive(Clone)]
pub(super) struct Run {
    pub(super) output: Output,
    pub(super) report: Option<Report>,
    /// What a [`watch`] saw the changed code do.
    pub(super) seen: BTreeSet<String>,
}

impl Run {
    fn never_ended(why: String) -> Self {
        let output = Output { exit_code: None, timed_out: false, text: why };
        Self { output, report: None, seen: BTreeSet::new() }
    }

    pub(super) fn exited_well(&self) -> bool {
        self.output.exit_code == Some(0) && !self.output.timed_out
    }

    /// Whether the runner itself, rather than a file of the repository, was not found.
    pub(super) fn lacks_runner(&self) -> bool {
        let no_program = regex!(r"(?m)(?:^|\s)[^\s/]+: (?:command )?not found$");
        let through_a_tool = regex!(
            r"(?m)^make: [^\s/]+: No such file|^error: no such command: |^npm (?:error|ERR!) (?:canceled|.*ENOTCACHED)"
        );
        (self.output.exit_code == Some(127) && no_program.is_match(&self.output.text))
            || through_a_tool.is_match(&self.output.text)
            || (self.output.exit_code == Some(PYTEST_USAGE_ERROR)
                && self.output.text.contains("unrecognized arguments"))
            || regex!(r"No module named '?pytest\b").is_match(&self.output.text)
    }

    pub(super) fn last_line(&self) -> String {
        let last = self.output.text.lines().map(str::trim).rfind(|line| !line.is_empty());
        last.unwrap_or("no output").chars().take(300).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tests {
    AsWritten,
    Rigged,
    Watched,
}

#[derive(Clone, Copy)]
pub(super) enum Scheduling {
    Parallel,
    Alone,
}

/// What a run on a fresh checkout checks.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Work<'a> {
    kept: &'a [Change],
    /// If there are any, they are done again in place of laying the `kept` changes.
    actions: &'a [Action],
}

/// The runs of the start, of the reference and of a proof's solutions. No episode's is among them.
#[derive(Default)]
pub(super) struct Runs(Mutex<HashMap<(Hash, Tests), SharedRun>>);

type SharedRun = Arc<OnceCell<Arc<Run>>>;

impl Runs {
    fn of(&self, work: Work<'_>, tests: Tests) -> Result<SharedRun> {
        let key = (Hash::of(serde_json::to_vec(&(work.kept, format!("{:?}", work.actions)))?), tests);
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone())
    }
}

impl Checker {
    /// Only a script in an image does more than its changes say.
    pub(super) fn work<'a>(&self, kept: &'a [Change], actions: &'a [Action]) -> Work<'a> {
        let does_more = self.has_image && actions.iter().any(|action| action.script().is_some());
        Work { kept, actions: if does_more { actions } else { &[] } }
    }

    /// With no reference, the untouched files.
    pub(super) fn reference_work(&self) -> Work<'_> {
        self.reference.as_ref().map(|it| self.work(&it.changes, &it.actions)).unwrap_or_default()
    }

    pub(super) async fn shared_run(&self, work: Work<'_>, tests: Tests) -> Result<Arc<Run>> {
        self.runs.of(work, tests)?.get_or_try_init(|| self.run(work, tests)).await.cloned()
    }

    /// The shared run, if it has been made.
    pub(super) fn finished_run(&self, work: Work<'_>, tests: Tests) -> Result<Option<Run>> {
        Ok(self.runs.of(work, tests)?.get().map(|run| Run::clone(run)))
    }

    /// Offers a run as the shared one. An earlier one stays.
    pub(super) fn share(&self, work: Work<'_>, tests: Tests, run: Run) -> Result<()> {
        self.runs.of(work, tests)?.set(Arc::new(run)).ok();
        Ok(())
    }

    /// Other commands may have slowed a run that timed out, so it gets a second one with none beside it.
    pub(super) async fn run(&self, work: Work<'_>, tests: Tests) -> Result<Arc<Run>> {
        let run = self.run_once(work, tests, Scheduling::Parallel).await?;
        if !run.output.timed_out {
            return Ok(Arc::new(run));
        }
        Ok(Arc::new(self.run_once(work, tests, Scheduling::Alone).await?))
    }

    /// As [`run`](Self::run), in the agent's own workspace.
    pub(super) async fn run_where_left(
        &self,
        workspace: &mut Workspace,
        kept: &[Change],
    ) -> Result<Arc<Run>> {
        let run = self.run_in(workspace, kept, Tests::AsWritten, Scheduling::Parallel).await?;
        if !run.output.timed_out {
            return Ok(Arc::new(run));
        }
        Ok(Arc::new(self.run_in(workspace, kept, Tests::AsWritten, Scheduling::Alone).await?))
    }

    /// On a copy of a `saved` workspace, or else on a fresh checkout.
    pub(super) async fn run_from(
        &self,
        saved: Option<&SavedWorkspace>,
        work: Work<'_>,
        tests: Tests,
    ) -> Result<Arc<Run>> {
        let Some(saved) = saved else { return self.run(work, tests).await };
        let mut workspace = saved.open(&self.checkouts.blobs).await?;
        Ok(Arc::new(self.run_in(&mut workspace, work.kept, tests, Scheduling::Parallel).await?))
    }

    pub(super) async fn run_once(&self, work: Work<'_>, tests: Tests, scheduling: Scheduling) -> Result<Run> {
        if work.actions.is_empty() {
            return self.run_in(&mut self.checkouts.workspace().await?, work.kept, tests, scheduling).await;
        }
        // A script may write other files each time, such as a new key.
        let (mut workspace, effect) = self.checkouts.perform(work.actions).await?;
        let kept = self.filter.admit(&effect.changes, &self.checkouts.start, &self.checkouts.blobs)?;
        self.run_in(&mut workspace, &kept, tests, scheduling).await
    }

    /// Leaves the workspace with the `kept` changes alone and the hidden tests, and runs the command there.
    pub(super) async fn run_in(
        &self,
        workspace: &mut Workspace,
        kept: &[Change],
        tests: Tests,
        scheduling: Scheduling,
    ) -> Result<Run> {
        workspace.reset(&self.checkouts.start.snapshot, kept, &self.checkouts.blobs)?;
        let mut own;
        let workspace = match &self.apart {
            None => workspace,
            Some(checkouts) => {
                own = apart::with_artifacts(checkouts, &self.spec.artifacts, workspace).await?;
                match &mut own {
                    Ok(own) => own,
                    Err(why) => return Ok(Run::never_ended(why.clone())),
                }
            }
        };
        for hidden in &self.hidden_overlays {
            workspace.overlay(hidden)?;
        }
        let mut script = self.script();
        match tests {
            Tests::AsWritten => {}
            Tests::Rigged => self.rig(workspace)?,
            Tests::Watched => script.insert_str(0, self.set_watch(workspace, kept)?),
        }
        reports::remove_stale(workspace, self.report_path())?;
        let timeout = Some(Duration::from_secs(self.timeout_seconds().into()));
        let started = Instant::now();
        let ran = match scheduling {
            Scheduling::Parallel => workspace.run(&script, timeout).await,
            Scheduling::Alone => workspace.run_alone(&script, timeout).await,
        };
        let output = match ran {
            Ok(output) => output,
            // Code that outgrows its share of the disk has failed its check, as code that never ends has.
            Err(error) => return Ok(Run::never_ended(error.downcast::<Overgrown>()?.0)),
        };
        tracing::debug!(
            task = self.task_id,
            command = self.command,
            ?tests,
            exit = output.exit_code,
            timed_out = output.timed_out,
            seconds = started.elapsed().as_secs_f32(),
            "check"
        );
        let documents = reports::read(workspace, self.report_path());
        let report = Report::parse(&documents, &|name| self.script_named(name));
        let mut run = Run { output, report, seen: BTreeSet::new() };
        if tests == Tests::Watched {
            run.seen = watch::seen(workspace, &run);
        }
        Ok(run)
    }

    /// The starting files and the hidden ones.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let hidden = self.hidden.files().iter().map(|file| file.path.as_str());
        self.checkouts.start.files().chain(hidden.filter(|path| !self.checkouts.start.has(path)))
    }

    /// The JavaScript test file that a report means by an absolute path, or by one from its runner's folder.
    fn script_named(&self, name: &str) -> Option<String> {
        if Language::of(name) != Some(Language::JavaScript) {
            return None;
        }
        let is_end_of =
            |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
        let is_meant = |path: &&str| match name.starts_with('/') {
            true => is_end_of(name, path),
            false => self.filter.layout.is_test_code(path) && (name == *path || is_end_of(path, name)),
        };
        let best = self.files().filter(is_meant).max_by_key(|path| (name == *path, path.len()));
        best.map(str::to_owned)
    }

    pub(super) fn timeout_seconds(&self) -> u32 {
        self.spec.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from)
    }

    fn report_path(&self) -> &str {
        self.spec.junit.as_deref().or_else(|| python::report_named_in(&self.command)).unwrap_or(OWN_REPORT)
    }

    /// A file that can't be loaded must be in the report, and must not hide the results of the others.
    fn script(&self) -> String {
        let options = match self.spec.junit {
            Some(_) => "--continue-on-collection-errors".to_owned(),
            None => format!("--junitxml='$PWD/{OWN_REPORT}'"),
        };
        let jest = "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true JEST_JUNIT_ADD_FILE_ATTRIBUTE=true";
        format!("export {jest} PYTEST_ADDOPTS=\"${{PYTEST_ADDOPTS:-}} {options}\"\n{}", self.command)
    }

    pub(super) fn python_tests(&self) -> impl Iterator<Item = &str> {
        self.files().filter(|path| python::is_python(path) && self.filter.layout.is_test_module(path))
    }

    fn rig(&self, workspace: &mut Workspace) -> Result<()> {
        self.python_tests().try_for_each(|path| rewrite(workspace, path, tripwire::rig))
    }
}

/// Leaves a file that is gone, or is no text, as it is.
pub(super) fn rewrite(workspace: &mut Workspace, path: &str, edit: impl Fn(&str) -> String) -> Result<()> {
    if let Some(source) = workspace.read(path).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
        workspace.write(path, edit(&source).as_bytes())??;
    }
    Ok(())
}

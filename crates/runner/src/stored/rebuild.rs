//! Bringing back the system that an episode had in an image, which no trace holds, to check it again.

use anyhow::{Result, ensure};
use phasebench_agent::{HarnessError, Restorer, Rules, Strategy, ToolSet};
use phasebench_checkout::{Sandbox, Workspace};
use phasebench_task::{Prepared, Task};
use phasebench_trace::{Arm, Blobs, Record, RunFolder};

use crate::Settings;
use crate::settings::Recorded;
use crate::spec::RunSpec;

/// Its errors are [`HarnessError::Diverged`] where an episode can't be shown to be as it was. See [`unless_diverged`].
pub(crate) struct Rebuilder<'a> {
    prepared: &'a Prepared,
    sandbox: &'a Sandbox,
    blobs: Blobs,
    tools: ToolSet,
    rules: Rules,
}

impl<'a> Rebuilder<'a> {
    /// `None` for a task without an image, whose check needs only the recorded files.
    pub(crate) fn of(
        folder: &RunFolder,
        settings: &Settings,
        prepared: &'a Prepared,
        sandbox: &'a Sandbox,
    ) -> Result<Option<Self>> {
        if !prepared.task().has_image() {
            return Ok(None);
        }
        let recorded = Recorded::of(folder)?;
        let mut settings = settings.clone();
        settings.restore(&recorded.episode);
        settings.mcp.retain(|name, _| recorded.mcp.contains_key(name));
        let spec = RunSpec::of(settings, Vec::new(), Vec::new());
        let tools =
            ToolSet { optional: Vec::new(), mcp: spec.mcp_servers(prepared.task()), asks_for_suspect: false };
        Ok(Some(Self { prepared, sandbox, blobs: folder.blobs(), tools, rules: spec.rules() }))
    }

    /// The system as these records of the arm left it.
    pub(crate) async fn after(&self, arm: &Arm, records: &[Record]) -> Result<Restorer> {
        ensure!(
            Strategy::named(&arm.strategy).is_some(),
            HarnessError::Diverged("no trace holds all that an outside agent did to its image".to_owned())
        );
        let Self { prepared, sandbox, blobs, tools, rules } = self;
        let workspace =
            Workspace::create(prepared.snapshot(), prepared.environment(), sandbox, blobs).await?;
        let mut restorer = Restorer::start(workspace, tools, *rules, blobs).await?;
        restorer.restore(records).await?;
        Ok(restorer)
    }
}

/// Tells a system that can't be brought back, with the reason, from a failure.
pub(crate) fn unless_diverged<T>(result: Result<T>) -> Result<Result<T, String>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(error) => match error.downcast_ref::<HarnessError>() {
            Some(HarnessError::Diverged(why)) => Ok(Err(format!("its system can't be brought back: {why}"))),
            _ => Err(error),
        },
    }
}

/// The task in the image that the run's episodes had, since a tag may move.
pub(crate) fn as_it_ran(task: &Task, folder: &RunFolder) -> Result<Task> {
    for key in folder.manifest().episodes().filter(|key| key.task.id == task.id && task.has_image()) {
        if let Some(trace) = folder.trace(&key.id())? {
            return Ok(task.pinned_to(trace.start().image.clone()));
        }
    }
    Ok(task.clone())
}

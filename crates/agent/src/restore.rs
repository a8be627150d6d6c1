//! Bringing a fresh checkout to where a trace left one, by running its steps again.
//!
//! A trace holds only the tracked files. Git's own state, `/tmp`, ignored files, services and jobs come back because
//! the same calls are made in the same order, and count as the same if every call gives its recorded result.

use std::time::Duration;

use phasebench_checkout::Workspace;
use phasebench_trace::{
    Blobs, Change, Contents, EPISODE_LANE, Entry, Event, Record, RunBy, is_binary, net_changes, undone,
};

use crate::tools::{Source, Toolbox};
use crate::{HarnessError, Rules, ToolSet};

/// How long a background job may lag behind what it had written.
const MOST_LAG: Duration = Duration::from_secs(3);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

/// Its errors are [`HarnessError::Diverged`] where the state can't be shown to be the recorded one.
pub struct Restorer {
    pub(crate) toolbox: Toolbox,
    blobs: Blobs,
    longest_pause: Duration,
    /// How the files differ from the starting ones: by the records, and in fact.
    recorded: Vec<Change>,
    actual: Vec<Change>,
    /// The agent's clock at the latest record.
    seconds: f64,
}

impl Restorer {
    /// Starts the tools over a fresh `workspace`.
    pub async fn start(
        workspace: Workspace,
        tools: &ToolSet,
        rules: Rules,
        blobs: &Blobs,
    ) -> Result<Self, HarnessError> {
        Ok(Self {
            toolbox: Toolbox::open(workspace, tools, rules).await?,
            blobs: blobs.clone(),
            longest_pause: rules.command_timeout,
            recorded: Vec::new(),
            actual: Vec::new(),
            seconds: 0.0,
        })
    }

    pub fn workspace(&mut self) -> &mut Workspace {
        &mut self.toolbox.runner().workspace
    }

    /// Does what the records did, after any earlier ones. Returns how the files differ from the recorded ones, which
    /// is in times and the like.
    pub async fn restore(&mut self, records: &[Record]) -> Result<Vec<Change>, HarnessError> {
        if records.iter().any(|record| matches!(record.event, Event::Step(_))) {
            self.workspace().watch_jobs();
        }
        for record in records {
            let changes = self.repeat(record).await?;
            self.actual = net_changes(self.actual.iter().chain(&changes));
            self.recorded = net_changes(self.recorded.iter().chain(record.event.changes()));
        }
        let mut waited = Duration::ZERO;
        loop {
            match self.check_files() {
                Err(HarnessError::Diverged(_)) if waited < MOST_LAG => {}
                checked => return checked,
            }
            waited += if self.workspace().has_jobs() { LOOK_INTERVAL } else { MOST_LAG };
            tokio::time::sleep(LOOK_INTERVAL).await;
            let changes = self.workspace().last_changes()?;
            self.actual = net_changes(self.actual.iter().chain(&changes));
        }
    }

    /// As [`restore`](Self::restore), for the episode that a fork goes on from. Its results were cut as the sandbox cuts.
    pub async fn restore_origin(&mut self, records: &[Record]) -> Result<(), HarnessError> {
        let runner = self.toolbox.runner();
        let own = std::mem::replace(&mut runner.rules.output_bytes, runner.workspace.output_bytes());
        self.restore(records).await?;
        self.toolbox.runner().rules.output_bytes = own;
        Ok(())
    }

    async fn repeat(&mut self, record: &Record) -> Result<Vec<Change>, HarnessError> {
        let pause = Duration::try_from_secs_f64(record.seconds - self.seconds).unwrap_or_default();
        self.seconds = record.seconds;
        match &record.event {
            Event::Start(start) => self.toolbox.runner().note_recorded_folder(&start.folder),
            // A server needs the time that it had to come up, while the model thought.
            Event::ModelCall(_) if self.workspace().has_jobs() => {
                tokio::time::sleep(pause.min(self.longest_pause)).await;
            }
            Event::Step(step) if step.run_by == RunBy::Bench => {
                return self.toolbox.runner().run_again(step).await;
            }
            Event::Step(step) => return self.toolbox.runner().run_own_again(step).await,
            // The work of background jobs, which are doing it again.
            Event::Changes { .. } if record.lane == EPISODE_LANE => {
                return Ok(self.workspace().last_changes()?);
            }
            // A stage's setup, or what an outside agent did by a means that is no step.
            Event::Stage(_) | Event::Changes { .. } => {
                self.workspace().apply(record.event.changes())?;
                return Ok(record.event.changes().to_vec());
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn check_files(&mut self) -> Result<Vec<Change>, HarnessError> {
        let differences = net_changes(undone(&self.recorded).iter().chain(&self.actual));
        let has_jobs = !differences.is_empty() && self.workspace().has_jobs();
        for Change { path, before, after } in &differences {
            let differs =
                |how: &str| HarnessError::Diverged(format!("when the commands ran again, {path} {how}"));
            let (recorded, now) = match (before, after) {
                (Some(recorded), Some(now)) if recorded.kind == now.kind => (recorded, now),
                (None, _) if has_jobs => continue,
                (None, _) => return Err(differs("appeared")),
                (_, None) => return Err(differs("was missing")),
                _ => return Err(differs("was another kind of file")),
            };
            let (recorded, now) =
                self.text_of(recorded)?.zip(self.text_of(now)?).ok_or_else(|| differs("held other bytes"))?;
            let checked = self.toolbox.runner().check_text(&recorded, &now, Source::file(path, has_jobs));
            checked.map_err(|difference| differs(&format!("held {difference}")))?;
        }
        Ok(differences)
    }

    fn text_of(&self, entry: &Entry) -> Result<Option<String>, HarnessError> {
        let bytes = self.blobs.get(&entry.hash)?;
        Ok(if is_binary(&bytes) { None } else { String::from_utf8(bytes).ok() })
    }
}

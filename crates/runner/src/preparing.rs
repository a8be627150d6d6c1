//! Makes a run's tasks ready, and tries their checks.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use futures::{StreamExt, stream};
use phasebench_agent::HarnessError;
use phasebench_task::Prepared;

use crate::episode::Context;
use crate::ready_task::ReadyTask;
use crate::stored::rebuild::as_it_ran;

impl Context {
    /// The task, which is fetched and tried first if it has an image and has just come up.
    pub(crate) async fn ready(&self, id: &str) -> Result<Arc<ReadyTask>, HarnessError> {
        let prepare = async {
            let ready = self.prepare(id).await?;
            self.try_checks(vec![&ready]).await?;
            Ok(ready)
        };
        self.ready_tasks.get_or_prepare(id, Box::pin(prepare)).await
    }

    pub(crate) async fn prepare(&self, id: &str) -> Result<ReadyTask> {
        let Self { spec, folder, sandbox, cache, observer, .. } = self;
        let place =
            spec.tasks.iter().position(|task| task.id == id).context("it is not among the run's tasks")?;
        let task = &spec.tasks[place];
        let ready = async {
            let prepared =
                as_it_ran(task, folder)?.prepare(cache, sandbox, &|text| observer.notice(text)).await?;
            ReadyTask::new(spec, task, &spec.facts[place], prepared, folder).await
        };
        ready.await.with_context(|| format!("task {id}"))
    }

    /// Tries each task's check, so that a broken one is found before its episodes are paid for.
    pub(crate) async fn try_checks(&self, tasks: Vec<&ReadyTask>) -> Result<()> {
        if self.spec.recording.is_some() {
            return Ok(());
        }
        let checks: Vec<_> =
            tasks.iter().flat_map(|ready| ready.prepared.stages()).map(Prepared::try_check).collect();
        let mut tried =
            stream::iter(checks).buffered(std::thread::available_parallelism().map_or(1, usize::from));
        while let Some(notices) = tried.next().await {
            for notice in notices? {
                self.observer.notice(&notice);
            }
        }
        Ok(())
    }
}

//! The file of paid requests that no trace holds, so that a resume counts them too.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use phasebench_model::Overhead;

/// A run's folder is made only after its model has been checked, so entries wait here until there is a file.
#[derive(Default)]
pub(super) struct OverheadLog {
    path: Option<PathBuf>,
    unwritten: Vec<Overhead>,
}

impl OverheadLog {
    pub(super) fn open(&mut self, path: PathBuf) -> Result<()> {
        self.path = Some(path);
        self.flush()
    }

    pub(super) fn add(&mut self, entry: Overhead) -> Result<()> {
        self.unwritten.push(entry);
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        for entry in self.unwritten.drain(..) {
            let line = serde_json::to_string(&entry)? + "\n";
            let file = OpenOptions::new().create(true).append(true).open(path);
            file.and_then(|mut file| file.write_all(line.as_bytes())).with_context(|| {
                format!("cannot write {}. Make room on that disk, or make it writable", path.display())
            })?;
        }
        Ok(())
    }
}

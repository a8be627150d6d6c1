//! What a run has paid for that is in no episode's trace. The budget and the report both count it from here.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Result, RunFolder, write_atomically};

impl RunFolder {
    /// What the judge of answers cost. An answer that several episodes gave was judged once.
    pub fn verdicts_usd(&self) -> Result<f64> {
        Ok(self.rubric_results()?.into_iter().filter_map(|(_, result)| result.cost_usd).sum())
    }

    /// What the requests cost that no trace holds, here and in the shards that were merged into this run.
    pub fn overhead_usd(&self) -> Result<f64> {
        self.overhead_files()?.iter().map(|file| Ok(read_overhead(file)?.usd)).sum()
    }

    /// Drops a torn last line, so that more can be appended.
    pub fn mend_overhead(&self) -> Result<()> {
        let path = self.overhead_path();
        let overhead = read_overhead(&path)?;
        if overhead.is_torn { write_atomically(&path, overhead.lines) } else { Ok(()) }
    }

    /// Each shard has a file of its own, so that merging it again counts nothing twice.
    pub fn absorb_overhead(&self, shard: &Self, number: usize) -> Result<()> {
        let mut lines = Vec::new();
        for file in shard.overhead_files()? {
            lines.extend(read_overhead(&file)?.lines);
        }
        if lines.is_empty() || self.path().canonicalize().ok() == shard.path().canonicalize().ok() {
            return Ok(());
        }
        write_atomically(&self.shards_overhead_folder().join(format!("{number}.jsonl")), lines)
    }

    fn overhead_files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.shards_overhead_folder();
        let mut files = vec![self.overhead_path()];
        if folder.exists() {
            for entry in fs::read_dir(&folder).map_err(Error::io(&folder))? {
                files.push(entry.map_err(Error::io(&folder))?.path());
            }
        }
        files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
        // A sum of floats depends on their order.
        files.sort();
        Ok(files)
    }

    fn shards_overhead_folder(&self) -> PathBuf {
        self.overhead_path().with_extension("shards")
    }
}

struct Overhead {
    usd: f64,
    /// The whole ones.
    lines: Vec<u8>,
    /// A run was killed while it wrote the last line.
    is_torn: bool,
}

fn read_overhead(path: &Path) -> Result<Overhead> {
    #[derive(Deserialize)]
    struct Request {
        cost_usd: f64,
    }
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        other => other.map_err(Error::io(path))?,
    };
    let mut overhead = Overhead { usd: 0.0, lines: Vec::new(), is_torn: false };
    for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
        match serde_json::from_slice::<Request>(line) {
            Ok(request) => {
                overhead.usd += request.cost_usd;
                overhead.lines.extend(line.trim_ascii().iter().chain(b"\n"));
            }
            Err(_) if !line.ends_with(b"\n") => overhead.is_torn = true,
            Err(cause) => return Err(Error::DamagedLine { path: path.to_owned(), cause: cause.to_string() }),
        }
    }
    Ok(overhead)
}

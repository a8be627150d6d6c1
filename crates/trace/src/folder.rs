//! The layout of a run's folder.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::check_format;
use crate::{Blobs, Error, Manifest, Result, Trace, TraceWriter, jsonl};

const MANIFEST: &str = "run.json";
const EPISODES: &str = "episodes";

#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
    manifest: Manifest,
    /// The folder that episodes' ids start from.
    episodes: &'static str,
}

impl RunFolder {
    pub fn exists(path: &Path) -> bool {
        path.join(MANIFEST).exists()
    }

    pub fn create(path: &Path, manifest: Manifest) -> Result<Self> {
        write_json(&path.join(MANIFEST), &manifest)?;
        // A run that is committed must come back byte for byte, whatever git's `autocrlf` says.
        write_atomically(&path.join(".gitattributes"), "* -text\n")?;
        Ok(Self { path: path.to_owned(), manifest, episodes: EPISODES })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = path.join(MANIFEST);
        let json = fs::read(&file).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Error::NotARun(path.to_owned()),
            _ => Error::io(&file)(cause),
        })?;
        check_format(&file, &json)?;
        let manifest = serde_json::from_slice(&json).map_err(|cause| Error::damaged(&file, cause))?;
        Ok(Self { path: path.to_owned(), manifest, episodes: EPISODES })
    }

    /// The same run, with the forks' traces and patches in place of the episodes'.
    pub fn forks(&self) -> Self {
        Self { episodes: crate::forks::FOLDER, ..self.clone() }
    }

    /// The same run, read as if it had no other arms than these.
    pub fn with_arms(&self, names: &[String]) -> Self {
        let mut manifest = self.manifest.clone();
        manifest.experiment.arms.retain(|arm| names.contains(&arm.name));
        manifest.stopped_after.retain(|arm, _| names.contains(arm));
        let kept: BTreeSet<String> = manifest.episodes().map(|key| key.id()).collect();
        manifest.imported.retain(|episode, _| kept.contains(episode));
        Self { manifest, path: self.path.clone(), episodes: self.episodes }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn blobs(&self) -> Blobs {
        Blobs::at(self.path.join("blobs"))
    }

    /// The file of paid requests that no trace holds.
    pub fn overhead_path(&self) -> PathBuf {
        self.path.join(if self.episodes == EPISODES { "overhead.jsonl" } else { "forks-overhead.jsonl" })
    }

    pub fn trace_path(&self, episode: &str) -> PathBuf {
        self.episode_file(episode, "trace.jsonl")
    }

    pub fn patch_path(&self, episode: &str) -> PathBuf {
        self.episode_file(episode, "patch.diff")
    }

    /// `None` if the episode has not begun.
    pub fn trace(&self, episode: &str) -> Result<Option<Trace>> {
        Ok(jsonl::read(&self.trace_path(episode))?.0)
    }

    /// Opens the episode's trace for appending, and returns what it already holds.
    pub fn write_trace(&self, episode: &str) -> Result<(TraceWriter, Option<Trace>)> {
        TraceWriter::open(&self.trace_path(episode))
    }

    /// Where the episode's earlier attempts are kept, counted from 1. They were paid for, and are in no table.
    pub fn discarded_path(&self, episode: &str, number: usize) -> PathBuf {
        self.episode_file(episode, &format!("discarded-{number}.jsonl"))
    }

    pub fn discarded_traces(&self, episode: &str) -> Result<Vec<Trace>> {
        let read = |number| jsonl::read(&self.discarded_path(episode, number)).map(|(trace, _)| trace);
        (1..).map_while(|number| read(number).transpose()).collect()
    }

    /// Sets the episode's trace aside, so that the episode begins again.
    pub fn discard_trace(&self, episode: &str) -> Result<()> {
        let patch = self.patch_path(episode);
        if patch.exists() {
            fs::remove_file(&patch).map_err(Error::io(&patch))?;
        }
        let kept = self.discarded_path(episode, self.discarded_traces(episode)?.len() + 1);
        fs::rename(self.trace_path(episode), &kept).map_err(Error::io(&kept))
    }

    pub(crate) fn verdicts_folder(&self) -> PathBuf {
        self.path.join("verdicts").join(self.episodes)
    }

    fn episode_file(&self, episode: &str, name: &str) -> PathBuf {
        self.path.join(self.episodes).join(episode).join(name)
    }
}

/// Keeps other writers out of a run's folder. The kernel lets go of it however the process ends.
#[derive(Debug)]
pub struct RunLock {
    _file: File,
}

impl RunLock {
    pub const FILE: &str = ".lock";

    pub fn take(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let path = folder.join(Self::FILE);
        let file = File::options().create(true).append(true).open(&path).map_err(Error::io(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked(folder.to_owned())),
            Err(TryLockError::Error(cause)) => Err(Error::io(&path)(cause)),
        }
    }
}

/// A stored file that has a `format`, if it is there.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let json = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(Error::io(path))?,
    };
    check_format(path, &json)?;
    serde_json::from_slice(&json).map(Some).map_err(|cause| Error::damaged(path, cause))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_vec_pretty(value).expect("stored files have keys that JSON can hold");
    json.push(b'\n');
    write_atomically(path, json)
}

/// Replaces a file in one move, making its folder if need be, so that nobody ever reads half of it.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut partial =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        partial.as_file_mut().write_all(bytes.as_ref())?;
        partial.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io(path))
}

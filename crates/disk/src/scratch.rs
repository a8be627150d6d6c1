//! Folders that go away with their owner, or with the next bench if their owner is killed.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::error::At;
use crate::remove::remove_tree;
use crate::space::disk_full;

const NAME_LENGTH: usize = 6;
const MOST_TRIES: usize = 100;
const TRY_INTERVAL: Duration = Duration::from_millis(20);

/// A private temporary folder.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let base = swept_base()?;
        Self::of(tempfile::Builder::new().prefix("").tempdir_in(&base).at(&base)?.keep())
    }

    /// At a place of the caller's choice, which no later bench sweeps. What was there is removed.
    pub fn at(path: PathBuf) -> Result<Self> {
        remove_tree(&path).and_then(|()| fs::create_dir(&path)).at(&path)?;
        Self::of(path)
    }

    fn of(path: PathBuf) -> Result<Self> {
        let lock = File::open(&path).at(&path)?;
        lock.lock().at(&path)?;
        Ok(Self { path, _lock: lock })
    }

    /// A name for [`named`](Self::named). It is short, since a socket's path has little room.
    pub fn random_name() -> String {
        format!("{:0NAME_LENGTH$x}", RandomState::new().hash_one(()) >> (64 - 4 * NAME_LENGTH))
    }

    /// The folder of this name, so that a path from before a resume holds again. If that can't be had, any other.
    pub fn named(name: &str) -> Result<Self> {
        let is_ours = name.len() == NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let path = swept_base()?.join(name);
        // Its last owner may still be removing it.
        for _ in 0..if is_ours { MOST_TRIES } else { 0 } {
            match DirBuilder::new().mode(0o700).create(&path) {
                Ok(()) => return Self::of(path),
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => break,
                Err(_) if is_unlocked(&path) => drop(remove_tree(&path)),
                Err(_) => std::thread::sleep(TRY_INTERVAL),
            }
        }
        Self::new()
    }

    /// The folders that nobody has locked. An empty one may be about to be locked, so it doesn't count.
    pub fn abandoned() -> impl Iterator<Item = PathBuf> {
        let folders = scratch_base().into_iter().flat_map(fs::read_dir).flatten().flatten();
        folders.map(|entry| entry.path()).filter(|path| {
            let used = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
            used && is_unlocked(path)
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What can't be removed now is swept later.
        let _ = remove_tree(&self.path);
    }
}

/// Holds all of this user's scratch folders.
pub fn scratch_base() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let path = std::env::temp_dir().join(format!("phasebench-{user}"));
    let prepare = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
        let found = fs::symlink_metadata(&path)?;
        if !found.is_dir() || found.uid() != user {
            return Err(io::Error::other("it belongs to someone else"));
        }
        path.canonicalize()
    };
    prepare().map_err(|cause| match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => disk_full(&path).into(),
        _ => anyhow!("{}: {cause}. Set TMPDIR to a folder that you can write", path.display()),
    })
}

fn swept_base() -> Result<PathBuf> {
    static SWEEP: Once = Once::new();
    let base = scratch_base()?;
    SWEEP.call_once(|| {
        for folder in Scratch::abandoned() {
            let _ = remove_tree(&folder);
        }
    });
    Ok(base)
}

fn is_unlocked(path: &Path) -> bool {
    File::open(path).is_ok_and(|folder| folder.try_lock().is_ok())
}

//! The readable files of `/etc`, copied into one folder.
//!
//! bubblewrap reads the whole table of mounts again after each one that it makes. Links into one mount, in place of a
//! mount for each file, make a sandbox start sooner.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use phasebench_disk::Scratch;

use crate::access::{common_paths, real_path};
use crate::uplink::RESOLVER_SETTINGS;

/// Where a sandbox sees the folder.
pub(crate) const MOUNTED_AT: &str = "/run/etc";

#[derive(Debug)]
pub(crate) struct EtcFiles {
    folder: Scratch,
    /// Where a sandbox sees each file's copy.
    copies: BTreeMap<PathBuf, PathBuf>,
}

impl EtcFiles {
    /// A file that can't be copied is left to be mounted. So is the resolver's, which changes with the network.
    pub(crate) fn copy() -> Result<Self> {
        let folder = Scratch::new()?;
        let copy = |file: &Path| {
            let name = file.strip_prefix("/etc").ok()?;
            let copy = folder.path().join(name);
            std::fs::create_dir_all(copy.parent()?).and_then(|()| std::fs::copy(file, &copy)).ok()?;
            Some((file.to_owned(), Path::new(MOUNTED_AT).join(name)))
        };
        let resolver = real_path(Path::new(RESOLVER_SETTINGS));
        let copies =
            common_paths().filter(|path| path.is_file() && *path != resolver).filter_map(copy).collect();
        Ok(Self { folder, copies })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn copy_of(&self, file: &Path) -> Option<&PathBuf> {
        self.copies.get(file)
    }
}

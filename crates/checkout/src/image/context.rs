//! The files that a Dockerfile is built from.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use phasebench_disk::{At, Folder, Found, Status, kind_of};
use phasebench_trace::{FileKind, Hash, read_text};

use crate::files::is_run;
use crate::keys::{Keys, is_env_file};

const MAX_ENTRIES: usize = 500_000;
const IGNORE_FILE: &str = ".dockerignore";

/// A Dockerfile's folder, without what no agent may read.
#[derive(Debug)]
pub struct BuildContext {
    dockerfile: PathBuf,
    folder: PathBuf,
    private: Vec<PathBuf>,
    hash: OnceLock<Hash>,
}

impl BuildContext {
    /// Paths must be real ones. Beside the `private` ones, runs' folders and the top `.git` are left out.
    pub fn new(dockerfile: PathBuf, mut private: Vec<PathBuf>) -> Result<Self> {
        let folder = dockerfile.parent().context("it is in no folder")?.to_owned();
        private.push(folder.join(".git"));
        private.extend(std::env::current_dir().and_then(fs::canonicalize).map(|here| here.join(".env")));
        Ok(Self { dockerfile, folder, private, hash: OnceLock::new() })
    }

    pub(super) fn dockerfile(&self) -> &Path {
        &self.dockerfile
    }

    /// Of all that the build can read from the folder.
    pub fn hash(&self) -> Result<Hash> {
        if let Some(known) = self.hash.get() {
            return Ok(*known);
        }
        let mut files = Vec::new();
        // A folder may be empty, as the one for runs is at first.
        for (path, status) in self.entries()?.into_iter().filter(|(_, status)| !status.is_folder()) {
            let file = self.folder.join(&path);
            let kind = kind_of(status.mode);
            let content = match kind {
                FileKind::Symlink => Hash::of(file.read_link().at(&file)?.as_os_str().as_encoded_bytes()),
                _ => Hash::of_file(&file).at(&file)?,
            };
            files.push((path.to_string_lossy().into_owned(), kind, content));
        }
        let name = self.dockerfile.file_name().map(|name| name.to_string_lossy());
        let hash = Hash::of(serde_json::to_vec(&(name, files))?);
        Ok(*self.hash.get_or_init(|| hash))
    }

    /// Copies the files into an empty `folder`, and returns the Dockerfile there.
    pub(super) fn copy_to(&self, folder: &Path) -> Result<PathBuf> {
        for (path, status) in self.entries()? {
            let from = self.folder.join(&path);
            let to = folder.join(&path);
            let is_env = is_env_file(&path.to_string_lossy()) && from.is_file() && !from.is_symlink();
            let masked = is_env.then(|| without_keys(&from)).transpose()?;
            let copy = || {
                fs::create_dir_all(to.parent().unwrap_or(folder))?;
                match (kind_of(status.mode), &masked) {
                    _ if status.is_folder() => fs::create_dir_all(&to).and_then(|()| {
                        fs::set_permissions(&to, PermissionsExt::from_mode(status.mode | 0o700))
                    }),
                    (FileKind::Symlink, _) => symlink(from.read_link()?, &to),
                    (_, Some(bytes)) => fs::write(&to, bytes)
                        .and_then(|()| fs::set_permissions(&to, PermissionsExt::from_mode(status.mode))),
                    _ => fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)),
                }
            };
            copy().at(&to)?;
        }
        Ok(folder.join(self.dockerfile.file_name().unwrap_or_default()))
    }

    /// Sorted, by their paths in the folder.
    fn entries(&self) -> Result<Vec<(PathBuf, Status)>> {
        let rules = IgnoreRules::read(&self.folder.join(IGNORE_FILE))?;
        let mut entries = Vec::new();
        let mut visit = |found: &Found| {
            let path = Path::new(found.path);
            let real = self.folder.join(path);
            let may_be_run = found.status.is_folder() || found.name == "latest";
            if self.private.contains(&real) || (may_be_run && is_run(&real)) {
                return Ok(false);
            }
            let is_kept = real == self.dockerfile || found.path == IGNORE_FILE || !rules.ignores(path);
            if is_kept && (found.status.is_folder() || found.status.has_content()) {
                entries.push((path.to_owned(), found.status));
            }
            ensure!(
                entries.len() <= MAX_ENTRIES,
                "it has more than {MAX_ENTRIES} files. Add a {IGNORE_FILE}"
            );
            Ok(is_kept || rules.has_exceptions())
        };
        Folder::open(&self.folder).at(&self.folder)?.walk("", &mut visit).at(&self.folder)?;
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }
}

/// A `.env` file is often one that git ignores, which would keep its keys from being masked later.
fn without_keys(env_file: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(env_file).at(env_file)?;
    let mut keys = Keys::of_user();
    keys.learn(&bytes);
    keys.mask().at(env_file)?.apply(&mut bytes);
    Ok(bytes)
}

/// Each pattern of a `.dockerignore`, with whether it is an exception. Unlike git's, all start from the top.
struct IgnoreRules(Vec<(GlobMatcher, bool)>);

impl IgnoreRules {
    fn read(file: &Path) -> Result<Self> {
        Ok(Self::parse(&if file.is_file() { read_text(file)? } else { String::new() }))
    }

    /// The engine reads the file too, and refuses a pattern that makes no sense.
    fn parse(text: &str) -> Self {
        let rule = |line: &str| {
            let pattern = line.trim_start_matches('!').trim().trim_start_matches("./").trim_matches('/');
            let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
            Some((glob.compile_matcher(), line.starts_with('!')))
        };
        Self(
            text.lines()
                .map(str::trim)
                .filter(|it| !it.is_empty() && !it.starts_with('#'))
                .filter_map(rule)
                .collect(),
        )
    }

    fn ignores(&self, path: &Path) -> bool {
        let parts = || path.ancestors().filter(|part| !part.as_os_str().is_empty());
        let last = self.0.iter().rfind(|(glob, _)| parts().any(|part| glob.is_match(part)));
        last.is_some_and(|(_, is_exception)| !is_exception)
    }

    fn has_exceptions(&self) -> bool {
        self.0.iter().any(|(_, is_exception)| *is_exception)
    }
}

#[cfg(test)]
mod tests {
    use super::IgnoreRules;

    #[test]
    fn the_last_pattern_that_matches_a_path_or_its_folder_decides() {
        let rules = IgnoreRules::parse("# logs\r\n*.log\r\n/data/\n!data/keep/*.csv\n**/cache\n");
        for (path, is_ignored) in [
            ("a.log", true),
            ("src/a.log", false),
            ("data/raw/a.csv", true),
            ("data/keep/a.csv", false),
            ("src/cache/a", true),
            ("src/data/a", false),
        ] {
            assert_eq!(rules.ignores(path.as_ref()), is_ignored, "{path}");
        }
    }
}

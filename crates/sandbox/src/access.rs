//! What commands may read, whichever sandbox enforces it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use phasebench_disk::scratch_base;

/// Not all of `/usr` and `/opt`, where people keep clones and environments of their own.
const SYSTEM_FOLDERS: &[&str] = &[
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/sbin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/usr/local/share",
    "/usr/local/etc/php",
    "/usr/local/Cellar",
    "/usr/local/opt",
    "/opt/homebrew",
    "/opt/local",
    "/nix/store",
    "/home/linuxbrew/.linuxbrew",
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/Applications/Xcode.app",
    "/private/var/db/timezone",
    "/private/var/select",
];

/// The rest of `/etc` can hold secrets that root, or anyone, could read.
const SETTINGS: &[&str] = &[
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "debian_version",
    "fonts",
    "group",
    "hosts",
    "ld.so.cache",
    "maven/m2.conf",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "php",
    "pki/ca-trust",
    "pki/tls/certs",
    "protocols",
    "resolv.conf",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Read,
    Hide,
    /// Another name for this path, through a symbolic link.
    Alias(PathBuf),
}

/// Rules by path, parents first. The nearest one above a file decides, and none means hidden.
#[derive(Debug)]
pub(crate) struct Access(pub(crate) BTreeMap<PathBuf, Rule>);

static COMMON: LazyLock<BTreeMap<PathBuf, Rule>> = LazyLock::new(common_rules);

/// The real paths that every command may read.
pub(crate) fn common_paths() -> impl Iterator<Item = &'static Path> {
    COMMON.iter().filter(|(_, rule)| **rule == Rule::Read).map(|(path, _)| path.as_path())
}

/// Whether every command may read `path` in any case.
pub fn is_system_path(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

impl Access {
    pub(crate) fn new(readable: &[PathBuf], private: &BTreeSet<PathBuf>, hidden: &[PathBuf]) -> Self {
        Self::over(COMMON.clone(), readable, private, hidden)
    }

    /// What a program needs of this machine where an image provides the system.
    pub(crate) fn beside_image(readable: &[PathBuf], private: &BTreeSet<PathBuf>) -> Self {
        let mut access = Self::over(BTreeMap::new(), readable, private, &[]);
        access.0.retain(|path, _| !is_system_path(path));
        access
    }

    fn over(
        mut wanted: BTreeMap<PathBuf, Rule>,
        readable: &[PathBuf],
        private: &BTreeSet<PathBuf>,
        hidden: &[PathBuf],
    ) -> Self {
        wanted.extend(readable.iter().flat_map(|path| read_rules(path)));
        // Of what may be thousands of private paths, only those under a readable one need a rule.
        let under = |top: &PathBuf| {
            private.range(top.clone()..).take_while(|path| path.starts_with(top)).collect::<Vec<_>>()
        };
        let exposed: Vec<_> = wanted.keys().flat_map(under).collect();
        wanted.extend(exposed.into_iter().chain(hidden).filter_map(|path| hide_rule(path)));

        let mut rules = BTreeMap::new();
        for (path, rule) in wanted {
            let above = path.ancestors().find_map(|folder| rules.get(folder)).unwrap_or(&Rule::Hide);
            if (*above == Rule::Hide) != (rule == Rule::Hide) {
                rules.insert(path, rule);
            }
        }
        Self(rules)
    }
}

fn common_rules() -> BTreeMap<PathBuf, Rule> {
    let mut readable: Vec<PathBuf> = SYSTEM_FOLDERS.iter().map(PathBuf::from).collect();
    readable.extend(SETTINGS.iter().map(|name| Path::new("/etc").join(name)));
    let is_versioned = |name: &[u8]| name.starts_with(b"java") || name.starts_with(b"python3.");
    let settings = std::fs::read_dir("/etc").into_iter().flatten().flatten();
    readable.extend(
        settings.filter(|entry| is_versioned(entry.file_name().as_encoded_bytes())).map(|entry| entry.path()),
    );

    // In a container, any of these may lie under a system folder.
    let private = [
        dirs::home_dir()
            .filter(|home| !["/usr", "/usr/sbin", "/usr/bin", "/bin"].map(Path::new).contains(&&**home)),
        scratch_base().ok(),
    ];
    let here = std::env::current_dir().unwrap_or_default();
    let hidden = private
        .into_iter()
        .flatten()
        .chain(clones())
        .chain(here.ancestors().map(|folder| folder.join(".env")).filter(|file| file.is_file()));
    readable
        .iter()
        .flat_map(|path| read_rules(path))
        .chain(hidden.filter_map(|path| hide_rule(&path)))
        .collect()
}

/// A git repository that was put in a system folder may be the task's own project.
fn clones() -> impl Iterator<Item = PathBuf> {
    let folders =
        SYSTEM_FOLDERS.iter().filter(|folder| folder.starts_with("/usr") && !folder.ends_with("bin"));
    let entries = folders.flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| !path.is_symlink() && path.join(".git").exists())
}

/// Rules are about real paths, so that no second name gets round one that hides.
fn read_rules(path: &Path) -> Vec<(PathBuf, Rule)> {
    match path.canonicalize() {
        Ok(real) if real == path => vec![(real, Rule::Read)],
        Ok(real) => vec![(path.to_owned(), Rule::Alias(real.clone())), (real, Rule::Read)],
        Err(_) => Vec::new(),
    }
}

/// Resolves as much of the path as exists yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone()).components().collect()
}

fn hide_rule(path: &Path) -> Option<(PathBuf, Rule)> {
    Some((path.canonicalize().ok()?, Rule::Hide))
}

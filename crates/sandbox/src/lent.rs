//! Lends this machine's Python to the virtual environments of a program that runs in an image.
//!
//! The image may have no Python, or another one, and an older C library. So each environment's `python` becomes a
//! script that starts this machine's with this machine's libraries. The image's own programs stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use phasebench_disk::At;

use crate::access::is_system_path;
use crate::bash::quoted;
use crate::users::output;

/// This machine's files lie below it, at their own paths.
const MACHINE: &str = "/dev/.machine";
const SETTINGS: &str = "pyvenv.cfg";
/// As deep as `uv tool install` puts an environment in an installation.
const MAX_DEPTH: usize = 2;

/// What is shown read-only at each path in the image, parents first.
pub(crate) type Lent = BTreeMap<PathBuf, PathBuf>;

/// For the environments among the `readable` paths. What must be written for them goes in `folder`.
pub(crate) fn lend_python(readable: &[PathBuf], folder: &Path) -> Result<Lent> {
    let mut environments = BTreeSet::new();
    for path in readable {
        let start = if path.ends_with(SETTINGS) { path.parent().unwrap_or(path) } else { path };
        find_environments(start, MAX_DEPTH, &mut environments);
    }
    let mut lent = Lent::new();
    for (number, environment) in environments.iter().enumerate() {
        let own = folder.join(number.to_string());
        lend_to(environment, &own, &mut lent)
            .with_context(|| format!("the Python of {}", environment.display()))?;
    }
    Ok(lent)
}

fn find_environments(folder: &Path, depth: usize, found: &mut BTreeSet<PathBuf>) {
    if folder.join(SETTINGS).is_file() && folder.join("bin/python").is_symlink() {
        found.extend(folder.canonicalize());
    }
    for child in children(folder).filter(|child| depth > 0 && !child.is_symlink()) {
        find_environments(&child, depth - 1, found);
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_python(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
}

fn inside(path: &Path) -> PathBuf {
    Path::new(MACHINE).join(path.strip_prefix("/").unwrap_or(path))
}

fn lend_to(environment: &Path, own: &Path, lent: &mut Lent) -> Result<()> {
    let python = environment.join("bin/python").canonicalize()?;
    let (home, prefix) = python.parent().zip(python.ancestors().nth(2)).context("it has no library")?;
    let (loader, mut libraries) = linked_with(&python)?;
    let mut shown = vec![python.clone(), loader.clone()];
    for lib in ["lib", "lib64"].map(|lib| prefix.join(lib)).into_iter().filter(|lib| lib.is_dir()) {
        match is_system_path(&lib) {
            true => shown.extend(children(&lib).filter(|it| is_python(it) && it.join("os.py").exists())),
            false => libraries.insert(0, lib),
        }
    }
    let empty = own.join("empty");
    fs::create_dir_all(&empty).at(&empty)?;
    for path in shown.iter().chain(&libraries) {
        lent.insert(inside(path), path.clone());
        // The machine's packages may hold the task's own project.
        for version in children(path).chain([path.clone()]).filter(|it| is_python(it)) {
            let packages = ["site-packages", "dist-packages"].map(|name| version.join(name));
            lent.extend(packages.iter().filter(|it| it.is_dir()).map(|it| (inside(it), empty.clone())));
        }
    }

    let word = |path: &Path| quoted(&inside(path).to_string_lossy());
    let search: Vec<String> = libraries.iter().map(|folder| word(folder)).collect();
    let launcher = format!(
        "#!/bin/sh\nexec {} --library-path {} --argv0 \"$0\" {} \"$@\"\n",
        word(&loader),
        search.join(":"),
        word(&python)
    );
    copy_programs(&environment.join("bin"), &own.join("bin"), &launcher).at(own)?;
    let settings = fs::read_to_string(environment.join(SETTINGS))?;
    let others: Vec<&str> = settings.lines().filter(|line| !line.starts_with("home")).collect();
    fs::write(own.join(SETTINGS), format!("home = {}\n{}\n", inside(home).display(), others.join("\n")))
        .at(own)?;
    lent.extend(["bin", SETTINGS].map(|name| (environment.join(name), own.join(name))));
    Ok(())
}

/// A program's loader, and the folders of its libraries.
fn linked_with(program: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    let mut loader = None;
    let mut folders = Vec::new();
    for line in output(Command::new("ldd").arg(program))?.lines() {
        let named = line.rsplit("=>").next().unwrap_or(line);
        let Ok(file) = Path::new(named.rsplit_once(" (").map_or(named, |it| it.0).trim()).canonicalize()
        else {
            continue;
        };
        if line.contains("ld-linux") {
            loader = Some(file);
        } else if let Some(folder) = file.parent().map(Path::to_owned).filter(|it| !folders.contains(it)) {
            folders.push(folder);
        }
    }
    Ok((loader.context("it is not linked with glibc")?, folders))
}

fn copy_programs(from: &Path, to: &Path, launcher: &str) -> std::io::Result<()> {
    fs::create_dir(to)?;
    for program in children(from) {
        let copy = to.join(program.file_name().unwrap_or_default());
        match program.read_link() {
            Ok(_) if is_python(&program) => {
                fs::write(&copy, launcher)?;
                fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
            }
            Ok(target) => symlink(target, copy)?,
            Err(_) if program.is_file() => {
                fs::hard_link(&program, &copy).or_else(|_| fs::copy(&program, &copy).map(drop))?
            }
            Err(_) => {}
        }
    }
    Ok(())
}

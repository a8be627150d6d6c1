//! Taking a folder for a run: a new one, or the same experiment's to go on with.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use phasebench_analysis::{Run, stopping_rounds};
use phasebench_trace::{Machine, Manifest, RunFolder, RunLock, Shard};

const RESULTS: &str = "results";
/// Points to the newest run that was given no `--out`.
pub const LATEST: &str = "results/latest";

/// `results/<timestamp>`, made unique if another run began in the same second.
pub(crate) fn fresh_default() -> Result<PathBuf> {
    let stamp = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
    let cannot = || format!("{RESULTS}/ can't be written here. Choose a folder with --out");
    std::fs::create_dir_all(RESULTS).with_context(cannot)?;
    for attempt in 1.. {
        let name = if attempt == 1 { stamp.clone() } else { format!("{stamp}-{attempt}") };
        let folder = Path::new(RESULTS).join(&name);
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => continue,
            other => other.with_context(cannot)?,
        }
        let link = Path::new(RESULTS).join(format!(".latest-{name}"));
        std::os::unix::fs::symlink(&name, &link).and_then(|()| std::fs::rename(&link, LATEST)).with_context(
            || {
                format!(
                    "{LATEST} can't be made a link to the run. Move it away, or choose a folder with --out"
                )
            },
        )?;
        return Ok(folder);
    }
    unreachable!("the attempts never run out")
}

/// Locks `path` and opens or creates the run there. A run of another experiment is refused, and left as it is.
pub(crate) fn claim(path: &Path, manifest: Manifest) -> Result<(RunFolder, RunLock)> {
    let shown = path.display();
    ensure!(!path.is_file(), "{shown} is a file. Name a folder with --out");
    let lock = RunLock::take(path)?;
    if !RunFolder::exists(path) {
        let own_names = [
            "episodes",
            "forks",
            "forks.csv",
            "curve",
            "curve.csv",
            "episodes.csv",
            "stages.csv",
            "summary.csv",
            "comparisons.csv",
            "hypotheses.csv",
            "decisions.csv",
            "failures.csv",
            "figures",
            "report.md",
            "report.html",
        ];
        if let Some(name) = own_names.iter().find(|name| path.join(name).exists()) {
            bail!("{shown} is not a run's folder, and its {name} would be overwritten. Choose another --out");
        }
        return Ok((RunFolder::create(path, manifest)?, lock));
    }
    let folder = RunFolder::open(path)?;
    let mut earlier = folder.manifest().clone();
    // Further repeats change none of the episodes that were paid for, but they would move a boundary that was used.
    let gains_repeats = manifest.experiment.repeats > earlier.experiment.repeats
        && earlier.experiment.decision.decide.is_none();
    if gains_repeats {
        earlier.experiment.repeats = manifest.experiment.repeats;
    }
    let mut differences = earlier.experiment.differences(&manifest.experiment);
    if earlier.shard != manifest.shard {
        let show = |shard: Option<Shard>| shard.map_or("unset".to_owned(), |it| it.to_string());
        differences.push(format!("shard: {}, then {}", show(earlier.shard), show(manifest.shard)));
    }
    // A run that never got to an episode, as when a task's install failed, has nothing to lose.
    if !differences.is_empty() && earlier.tasks().next().is_some() && !holds_results(path) {
        return Ok((RunFolder::create(path, manifest)?, lock));
    }
    ensure!(
        differences.is_empty(),
        "{shown} holds another experiment: {}. Undo the change to resume it, or choose another --out",
        first_few(differences)
    );
    earlier.note = manifest.note.or(earlier.note);
    Ok((if earlier == *folder.manifest() { folder } else { RunFolder::create(path, earlier)? }, lock))
}

/// A copy of a run may have its tables and no traces.
fn holds_results(path: &Path) -> bool {
    let table = std::fs::read_to_string(path.join("episodes.csv")).unwrap_or_default();
    path.join("episodes").exists() || table.lines().count() > 1
}

/// A notice, if the build at `commit` has not worked on this run before.
pub(crate) fn other_build(manifest: &Manifest, commit: Option<&str>) -> Option<String> {
    let commit = commit.unwrap_or(Machine::UNKNOWN_COMMIT);
    let earlier = manifest.machine.builds();
    (earlier != [commit]).then(|| {
        format!(
            "Warning: this run was made by the build of commit {}, and this is the build of {commit}. Tools and \
             checks may behave differently.",
            earlier.join(" and ")
        )
    })
}

/// Looks at the rounds so far, and records which arms need no more of them.
pub(crate) fn note_stops(folder: RunFolder) -> Result<RunFolder> {
    if folder.manifest().experiment.decision.decide.is_none() {
        return Ok(folder);
    }
    let stopped_after = stopping_rounds(folder.manifest(), &Run::load(&folder)?.episodes);
    if stopped_after == folder.manifest().stopped_after {
        return Ok(folder);
    }
    Ok(RunFolder::create(folder.path(), Manifest { stopped_after, ..folder.manifest().clone() })?)
}

/// Records that these builds run episodes in the folder too.
pub(crate) fn add_builds(folder: RunFolder, builds: &[String]) -> Result<RunFolder> {
    let mut commits = folder.manifest().machine.builds();
    let known = commits.len();
    for build in builds {
        if !commits.contains(build) {
            commits.push(build.clone());
        }
    }
    if commits.len() == known {
        return Ok(folder);
    }
    let mut manifest = folder.manifest().clone();
    manifest.machine.commits = commits;
    Ok(RunFolder::create(folder.path(), manifest)?)
}

pub(crate) fn first_few(differences: Vec<String>) -> String {
    const SHOWN: usize = 6;
    match differences.len().saturating_sub(SHOWN) {
        0 => differences.join("; "),
        more => format!("{}; and {more} more", differences[..SHOWN].join("; ")),
    }
}

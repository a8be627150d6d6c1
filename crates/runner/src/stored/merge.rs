//! Joining shards into the folder that one whole run would have left.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use phasebench_trace::{Manifest, RunFolder, RunLock, Shard, Status, TaskFacts, write_atomically};

use crate::folder::{add_builds, claim, first_few};

/// Returns the joined folder, still locked, and the shards that are missing from it.
pub fn merge(shards: &[PathBuf], out: &Path) -> Result<(RunFolder, RunLock, Vec<Shard>)> {
    let mut folders = shards.iter().map(|path| RunFolder::open(path)).collect::<Result<Vec<_>, _>>()?;
    if let Some(folder) = folders.iter().find(|folder| folder.manifest().is_imported()) {
        bail!(
            "{} was imported, and is no shard. Give all the files to one `bench import`",
            folder.path().display()
        );
    }
    folders.sort_by_key(|folder| shard_of(folder).index);
    let first = folders.first().context("name the shards' folders")?;
    for pair in folders.windows(2) {
        check_belong_together(&pair[0], &pair[1])?;
    }
    let created = folders.iter().map(|folder| &folder.manifest().created).min().cloned().unwrap_or_default();
    let (mut joined, lock) = claim(out, Manifest { shard: None, created, ..first.manifest().clone() })?;
    for folder in &folders {
        joined = add_builds(joined, &folder.manifest().machine.builds())?;
        joined.blobs().absorb(&folder.blobs())?;
        for id in folder.manifest().episodes().map(|key| key.id()) {
            keep_furthest(folder, &joined, &id)?;
        }
        let from = folder.forks();
        let to = joined.forks();
        for (from, to) in [(folder, &joined), (&from, &to)] {
            to.absorb_overhead(from, shard_of(folder).index)?;
            for (key, result) in from.rubric_results()? {
                to.write_rubric_result(key, result)?;
            }
        }
        for series in folder.fork_series()? {
            joined.add_fork_series(&series)?;
            series.ids().try_for_each(|(_, id)| keep_furthest(&from, &to, &id))?;
        }
        for task in &Vec::from_iter(folder.manifest().tasks().flat_map(TaskFacts::each_stage)) {
            let Some(mut grades) = folder.state_grades(task)? else { continue };
            grades.passes.extend(joined.state_grades(task)?.into_iter().flat_map(|known| known.passes));
            joined.write_state_grades(task, &grades)?;
        }
    }
    let count = shard_of(first).count;
    let all = (1..=count).map(|index| Shard { index, count });
    Ok((joined, lock, all.filter(|shard| folders.iter().all(|folder| shard_of(folder) != *shard)).collect()))
}

/// The joined run may have been resumed or forked since an earlier merge, and that work is kept. A result is
/// never given up for another attempt's, which would favour the longer of the two.
fn keep_furthest(from: &RunFolder, to: &RunFolder, id: &str) -> Result<()> {
    let is_further = match (from.trace(id)?, to.trace(id)?) {
        (Some(new), Some(old)) if old.status() != Status::Error => new.records().starts_with(old.records()),
        (Some(new), Some(old)) => new.status() != Status::Error || new.records().len() > old.records().len(),
        (new, _) => new.is_some(),
    };
    if is_further {
        copy_if_there(&from.patch_path(id), &to.patch_path(id))?;
        copy_if_there(&from.trace_path(id), &to.trace_path(id))?;
        for number in 1..=from.discarded_traces(id)?.len() {
            copy_if_there(&from.discarded_path(id, number), &to.discarded_path(id, number))?;
        }
    }
    Ok(())
}

fn shard_of(folder: &RunFolder) -> Shard {
    folder.manifest().shard.unwrap_or(Shard { index: 1, count: 1 })
}

fn check_belong_together(a: &RunFolder, b: &RunFolder) -> Result<()> {
    let both = format!("{} and {}", a.path().display(), b.path().display());
    let differences = a.manifest().experiment.differences(&b.manifest().experiment);
    ensure!(
        differences.is_empty(),
        "{both} are different experiments: {}. Merge the shards of one",
        first_few(differences)
    );
    match (shard_of(a), shard_of(b)) {
        (a, b) if a.count != b.count => {
            bail!("{both} are shards {a} and {b}, of different splits. Merge those of one")
        }
        (a, b) if a == b => bail!("{both} are both shard {a}. Name each shard once"),
        _ => Ok(()),
    }
}

fn copy_if_there(from: &Path, to: &Path) -> Result<()> {
    if from.exists() {
        write_atomically(to, std::fs::read(from).with_context(|| from.display().to_string())?)?;
    }
    Ok(())
}

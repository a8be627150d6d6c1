//! Lays trajectories out as a run's folder.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use phasebench_trace::{
    Arm, EPISODE_LANE, EpisodeKey, Event, Experiment, FORMAT, Gap, Hash, Machine, Manifest, Record,
    RunFolder, Size, Start, Suite, TaskFacts, Totals, Tree, write_atomically,
};

use super::trajectory::Trajectory;
use super::{ImportSettings, Source};
use crate::files::name_of;

pub(super) fn write(mut sources: Vec<Source>, settings: &ImportSettings) -> Result<RunFolder> {
    // Our own exports keep the order of their repeats.
    sources.sort_by_key(|source| source.trajectory.facts.as_ref().map(|(_, repeat)| *repeat));
    let mut arms = Vec::<Arm>::new();
    let mut tasks = BTreeMap::new();
    let mut counts = HashMap::new();
    let mut places = Vec::new();
    for source in &sources {
        let arm = arms.iter().position(|arm| *arm == source.trajectory.arm).unwrap_or(arms.len());
        arms.extend((arm == arms.len()).then(|| source.trajectory.arm.clone()));
        tasks.entry(source.task.clone()).or_insert_with(|| facts(source, settings.suite));
        let repeat = counts.entry((&source.task, arm)).and_modify(|count| *count += 1).or_insert(1);
        places.push((arm, *repeat));
    }
    name_apart(&mut arms);
    let keys: Vec<EpisodeKey> = (sources.iter().zip(places))
        .map(|(source, (arm, repeat))| EpisodeKey { task: &tasks[&source.task], arm: &arms[arm], repeat })
        .collect();

    let versions = [("phasebench".to_owned(), env!("CARGO_PKG_VERSION").to_owned())].into();
    let manifest = Manifest {
        note: None,
        format: FORMAT,
        created: format!("{:.3}", jiff::Timestamp::now()),
        machine: Machine { versions, ..Machine::default() },
        shard: None,
        stopped_after: Default::default(),
        imported: keys.iter().zip(&sources).map(|(key, source)| (key.id(), name_of(&source.file))).collect(),
        experiment: Experiment {
            tools: BTreeMap::new(),
            repeats: keys.iter().map(|key| key.repeat).max().unwrap_or(1),
            seed: 0,
            decision: Default::default(),
            settings: BTreeMap::new(),
            arms: arms.clone(),
            hypotheses: Vec::new(),
            tasks: tasks.values().cloned().collect(),
        },
    };
    let folder = RunFolder::create(&settings.out, manifest)?;
    for (key, source) in keys.into_iter().zip(sources) {
        write_episode(&folder, key, source.trajectory)?;
    }
    Ok(folder)
}

fn facts(Source { task, trajectory, .. }: &Source, suite: Suite) -> TaskFacts {
    let unstated = || TaskFacts {
        id: task.clone(),
        family: task.clone(),
        suite,
        size: Size::Medium,
        hash: Hash::of(task),
        prompt: trajectory.prompt.clone(),
        contract: Vec::new(),
        root_cause: Vec::new(),
        stages: Vec::new(),
    };
    trajectory
        .facts
        .as_ref()
        .map_or_else(unstated, |(facts, _)| TaskFacts { id: task.clone(), ..facts.clone() })
}

/// Arms that share a name get their model's too, and then a number.
fn name_apart(arms: &mut [Arm]) {
    let names: Vec<String> = arms.iter().map(|arm| arm.name.clone()).collect();
    for at in 0..arms.len() {
        let is_shared = names.iter().filter(|name| **name == names[at]).count() > 1;
        let wanted = if is_shared { format!("{}@{}", names[at], arms[at].model) } else { names[at].clone() };
        let mut choices =
            std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}-{number}")));
        let free = choices.find(|name| arms[..at].iter().all(|arm| arm.name != *name));
        arms[at].name = free.expect("the numbers never run out");
    }
}

fn write_episode(folder: &RunFolder, key: EpisodeKey, trajectory: Trajectory) -> Result<()> {
    let Trajectory { events, texts, stop, grade, patch, seconds, mut gaps, totals, .. } = trajectory;
    let id = key.id();
    let blobs = folder.blobs();
    texts.values().try_for_each(|text| blobs.put(text).map(drop))?;
    gaps.extend(grade.is_none().then_some(Gap::Outcome));
    gaps.extend(seconds.is_none().then_some(Gap::Time));

    let files = blobs.put_tree(&Tree::new())?;
    let start = Start {
        image: None,
        folder: String::new(),
        format: FORMAT,
        task: key.task.clone(),
        arm: key.arm.name.clone(),
        repeat: key.repeat,
        files,
    };
    let opening = [Event::Start(start)].into_iter().chain(gaps.into_iter().map(|gap| Event::Gap { gap }));
    let totals = (totals != Totals::default()).then_some(Event::Totals(totals));
    let closing = totals.into_iter().chain([Event::Stop(stop)]).chain(grade.map(Event::Grade));
    let all = (opening.map(|event| (EPISODE_LANE.to_owned(), 0.0, event)))
        .chain(events.into_iter().map(|(lane, event)| (lane, 0.0, event)))
        .chain(closing.map(|event| (EPISODE_LANE.to_owned(), seconds.unwrap_or(0.0), event)));

    let (mut writer, mut lengths) = (folder.write_trace(&id)?.0, HashMap::<String, usize>::new());
    for (lane, seconds, event) in all {
        let length = lengths.entry(lane.clone()).or_default();
        writer.append(&Record { lane, index: *length, seconds, event })?;
        *length += 1;
    }
    patch.map(|patch| write_atomically(&folder.patch_path(&id), patch)).transpose()?;
    Ok(())
}

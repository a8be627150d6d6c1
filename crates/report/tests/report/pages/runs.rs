//! The runs that the tests report on.

use std::collections::BTreeMap;
use std::path::Path;

use phasebench_analysis::Run;
use phasebench_trace::{
    Arm, EpisodeKey, Event, Experiment, FORMAT, Gap, Hash, ItemState, Machine, Malformed, Manifest, Phase,
    RunFolder, Size, Status, Suite, TaskFacts,
};

use super::recording::Recording;

pub(super) const MODEL: &str = "priced/model";
/// Means something in every format, and to a terminal.
pub(super) const HOSTILE: &str =
    "=1+1|</script><img src=x onerror=alert(1)><!--\"'&[a](b) *c* \\input{d} $#%^~_\u{1b}[2J\n";

const SERVICE: &str =
    "def create_user(email, password):\n    return {\"email\": email, \"password\": password}\n";
const NEW_SERVICE: &str = "def create_user(email, password, name):\n    return {\"email\": email, \"password\": password, \"name\": name}\n";
const ROUTER: &str = "from service import create_user\n\n\ndef register(form):\n    return create_user(form.email, form.password)\n";
const NEW_ROUTER: &str = "from service import create_user\n\n\ndef register(form):\n    return create_user(form.email, form.password, name=form.name)\n";
pub(super) const PYTHON: &[(&str, &str)] = &[("service.py", SERVICE), ("router.py", ROUTER)];

pub(super) fn arm(strategy: &str, model: &str) -> Arm {
    Arm {
        name: strategy.into(),
        strategy: strategy.into(),
        model: model.into(),
        scripted: model == "oracle",
        options: BTreeMap::new(),
        prompts: BTreeMap::new(),
    }
}

/// `react` and `plan-execute` on `families` tasks of each suite, named as in `debug-07`.
pub(super) fn manifest(suites: &[Suite], families: usize, model: &str) -> Manifest {
    let task = |suite: Suite, family: usize| TaskFacts {
        stages: Vec::new(),
        id: format!("{suite}-{family:02}"),
        family: family.to_string(),
        suite,
        size: Size::ALL[family % 3],
        hash: Hash::of(format!("{suite}{family}")),
        prompt: "Users need a name. Store it when they register.".into(),
        contract: Vec::new(),
        root_cause: Vec::new(),
    };
    let mut tasks: Vec<_> =
        suites.iter().flat_map(|&suite| (0..families).map(move |it| task(suite, it))).collect();
    tasks.sort_by_key(|task| task.id.clone());
    let versions = BTreeMap::from([("phasebench".into(), "0.1.0".into())]);
    let settings = BTreeMap::from([("step_limit".into(), 40.into()), ("tool_calls".into(), "native".into())]);
    let arms = vec![arm("react", model), arm("plan-execute", model)];
    Manifest {
        note: None,
        imported: Default::default(),
        format: FORMAT,
        created: "2026-03-01T02:00:00Z".into(),
        machine: Machine {
            platform: "linux x86_64".into(),
            sandbox: "bwrap".into(),
            versions,
            ..Machine::default()
        },
        shard: None,
        stopped_after: Default::default(),
        experiment: Experiment {
            repeats: 1,
            seed: 7,
            decision: Default::default(),
            settings,
            tools: Default::default(),
            arms,
            hypotheses: Vec::new(),
            tasks,
        },
    }
}

pub(super) fn record(
    path: &Path,
    manifest: Manifest,
    files: &[(&str, &str)],
    mut play: impl FnMut(EpisodeKey, &mut Recording),
) -> Run {
    let folder = RunFolder::create(path, manifest).unwrap();
    for key in folder.manifest().episodes() {
        play(key, &mut Recording::start(&folder, key, files));
    }
    Run::load(&folder).unwrap()
}

/// One implement task, which `react` fails and `plan-execute` completes.
pub(super) fn duel(path: &Path, model: &str) -> Run {
    record(path, manifest(&[Suite::Implement], 1, model), PYTHON, |key, episode| {
        play(key, episode, key.arm.name != "react")
    })
}

/// On implement `plan-execute` completes all 16 tasks and `react` 4. On debug each completes 8, not the same.
pub(super) fn study(path: &Path) -> Run {
    record(path, manifest(&[Suite::Implement, Suite::Debug], 16, MODEL), PYTHON, |key, episode| {
        let family: u64 = key.task.family.parse().unwrap();
        let completes = match (key.task.suite, key.arm.strategy.as_str()) {
            (Suite::Implement, "react") => family < 4,
            (Suite::Implement, _) => true,
            (_, "react") => family < 8,
            _ => (2..10).contains(&family),
        };
        episode.tokens_per_turn = 1000 + 10 * family;
        play(key, episode, completes);
    })
}

/// `react` beside `outside`, whose own tools break the router, and `ungraded`, which shows only its steps.
pub(super) fn with_outsiders(path: &Path, tasks: usize) -> Run {
    let mut manifest = manifest(&[Suite::Implement], tasks, MODEL);
    manifest.experiment.arms = ["react", "outside", "ungraded"].map(|name| arm(name, MODEL)).into();
    record(path, manifest, PYTHON, |key, episode| match key.arm.name.as_str() {
        "react" => react(episode, true),
        "outside" => {
            episode.turn("agent", "").lack(Gap::Steps).write_with_own_tool("router.py", NEW_ROUTER);
            episode.turn("agent", "Done.").finish("Done.", false);
        }
        _ => {
            episode.lack(Gap::Changes).lack(Gap::Usage).lack(Gap::Outcome);
            episode.turn("agent", "").run("ls", "a.py").run("ls", "a.py").stop(Status::Finished, "");
        }
    })
}

pub(super) fn play(key: EpisodeKey, episode: &mut Recording, completes: bool) {
    match key.arm.strategy.as_str() {
        "react" => react(episode, completes),
        "hybrid" => {
            episode
                .turn("classifier", "")
                .event(Event::Phase(Phase { phase: "implement".into(), guess: true }));
            plan_execute(episode, completes);
        }
        _ => plan_execute(episode, completes),
    }
}

/// Step 2 drifts unless step 5 follows, and step 3 repeats step 1. Turn 4's call is malformed.
fn react(episode: &mut Recording, completes: bool) {
    episode.turn("agent", "I will look at the service first.").read("service.py", SERVICE);
    episode.turn("agent", "The router should pass the name on.").write("router.py", NEW_ROUTER);
    episode.turn("agent", "Now the service.").read("service.py", SERVICE);
    episode.turn("agent", "").event(Event::Malformed(Malformed { reason: "there is no tool `edit`".into() }));
    episode.turn("agent", "The tests will tell.").run("pytest -q", &"3 passed\n".repeat(20));
    if completes {
        episode.turn("agent", "The service needs it too.").write("service.py", NEW_SERVICE);
    }
    episode.finish("Registration passes the name.", completes);
}

/// The second plan drops the first one's migration.
fn plan_execute(episode: &mut Recording, completes: bool) {
    episode
        .turn("planner", "")
        .plan(&[("1", "Accept a name in the service"), ("2", "Write a database migration")]);
    episode.progress("1", ItemState::Running).turn("executor", "Adding it.").write("service.py", NEW_SERVICE);
    episode.progress("1", ItemState::Completed).turn("replanner", "There is no database.");
    episode.plan(&[("3", "Pass the name from the router")]).progress("3", ItemState::Running);
    episode
        .turn("executor", "Passing it on.")
        .write("router.py", NEW_ROUTER)
        .progress("3", ItemState::Completed);
    episode.finish("Users have names.", completes);
}

/// [`HOSTILE`] wherever a user, a model or a repository has a say.
pub(super) fn hostile(path: &Path) -> Run {
    let mut manifest = manifest(&[Suite::Implement], 1, HOSTILE);
    let Experiment { arms, tasks, settings, .. } = &mut manifest.experiment;
    (arms[0].name, tasks[0].id, tasks[0].prompt) = (HOSTILE.into(), HOSTILE.into(), HOSTILE.into());
    settings.insert(HOSTILE.into(), HOSTILE.into());
    record(path, manifest, PYTHON, |key, episode| {
        episode.turn(HOSTILE, HOSTILE).plan(&[(HOSTILE, HOSTILE)]).progress(HOSTILE, ItemState::Running);
        episode.write(HOSTILE, HOSTILE).run(HOSTILE, HOSTILE).run(HOSTILE, HOSTILE);
        episode.event(Event::Malformed(Malformed { reason: HOSTILE.into() }));
        episode.finish(HOSTILE, key.arm.name != HOSTILE);
    })
}

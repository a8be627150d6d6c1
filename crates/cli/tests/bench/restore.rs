//! A resume or a fork finds all that the episode had, or else nothing is scored on it.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::support::{Answer, Outcome, Project, Request, Server, call, say};

const EPISODE: &str = "t1.react.1";
const AFRESH: &str = "t1.react.1 starts afresh";
const FLAGS: &str = "-s react --retries 0";

fn shell(command: &str) -> Answer {
    call("run_command", json!({"command": command}))
}

fn project(environment: &str) -> Project {
    let project = Project::new();
    project.write("repo/out.txt", "not yet\n");
    project.write("repo/.gitignore", "build*\n");
    let task = project.read("tasks/t1/task.yaml");
    project
        .write("tasks/t1/task.yaml", task.replacen('{', &format!("{{environment: {{{environment}}}, "), 1));
    project
}

/// The first line of what the first command printed.
fn printed(request: &Request) -> &str {
    let result = request.messages().iter().find(|message| message["role"] == "tool");
    result.and_then(|message| message["content"].as_str()?.lines().next()).unwrap_or_default()
}

/// Runs the commands, with an outage before the last. `PRINTED` in one stands for what the first printed.
fn cut_before_last(commands: &[&str]) -> Server {
    let commands: Vec<String> = commands.iter().map(|&command| command.to_owned()).collect();
    let is_down = AtomicBool::new(true);
    Server::start(move |request| match commands.get(request.turn()) {
        Some(_) if request.turn() + 1 == commands.len() && is_down.swap(false, SeqCst) => {
            Answer::http(500, json!({"error": "down"}))
        }
        Some(command) => shell(&command.replace("PRINTED", printed(request))),
        None => say("Done."),
    })
}

/// The resume, which must complete the task with the figures of an unbroken episode.
#[track_caller]
fn resume(project: &Project, commands: &[&str], flags: &str) -> (Outcome, Server) {
    let server = cut_before_last(commands);
    project.run(&server, &format!("{FLAGS} {flags}")).exits(1);
    let resumed = project.run(&server, &format!("{FLAGS} {flags}")).exits(0);
    let calls = commands.len() + 1;
    assert_eq!(
        project.columns("status completed steps model_calls total_tokens"),
        [format!("finished true {} {calls} {}", commands.len(), 110 * calls)],
        "{commands:?}: {resumed:?}"
    );
    (resumed, server)
}

#[track_caller]
fn carries_on(project: &Project, commands: &[&str], flags: &str) {
    let (resumed, server) = resume(project, commands, flags);
    assert_eq!(server.requests().len(), commands.len() + 2, "{commands:?}: {resumed:?}");
}

/// Each leaves `done` where the trace doesn't hold it, and then fetches it.
const UNTRACKED: [[&str; 2]; 6] = [
    ["echo done > out.txt; git stash", "git stash pop"],
    ["git checkout -qb fix; echo done > out.txt; git commit -am fix; git checkout -q -", "git merge fix"],
    ["echo done > $TMPDIR/new.txt", "cp $TMPDIR/new.txt out.txt"],
    [
        "python3 -c \"import os; os.mkdir('bu' 'ild'); open('bu' 'ild/x', 'w').write('done')\"",
        "cp build/x out.txt",
    ],
    ["redis-cli -s ${REDIS_URL#unix://} set k done", "redis-cli -s ${REDIS_URL#unix://} get k > out.txt"],
    ["mkfifo build.p; (echo done > build.p) >/dev/null 2>&1 &", "timeout 20 cat build.p > out.txt"],
];

#[test]
fn the_stash_commits_tmp_ignored_files_redis_and_jobs_are_there_after_a_resume_and_in_a_fork() {
    for commands in UNTRACKED {
        let project = project(if commands[0].contains("redis") { "services: [redis]" } else { "" });
        carries_on(&project, &commands, "");
        let server = Server::start(move |it| if it.turn() == 0 { shell(commands[1]) } else { say("Done.") });
        project.bench(&format!("fork out {EPISODE} --at 1 -s react --base-url {}", server.url)).exits(0);
        assert_eq!(project.table("out/forks.csv")[0]["completed"], "1", "{commands:?}");
    }
}

#[test]
fn real_commands_whose_output_varies_do_not_start_an_episode_afresh() {
    let project = project("");
    project.write(
        "repo/test_app.py",
        "import tempfile, unittest\nclass Test(unittest.TestCase):\n    def test(self):\n        \
         self.assertEqual(object(), tempfile.mktemp())\n",
    );
    let commands = [
        "python3 -m unittest; time sleep 1.1; date; ls -l",
        "echo x >> app.py; git commit -am x; git log -1; git log --oneline; echo y >> app.py; git stash; git stash pop",
        "echo began; sleep 100",
        "date -u +%FT%T.%N > report.txt; cp report.txt $TMPDIR/copy; sleep 300 >/dev/null 2>&1 & echo $!",
        "cmp report.txt $TMPDIR/copy && echo done > out.txt",
    ];
    carries_on(&project, &commands, "--command-timeout 4");
    // The graded files are the checkout's own, with the second time in them.
    let restored = &project.events(EPISODE, "restored")[0]["changes"][0];
    let report = project.read(&format!("out/blobs/{}", restored["after"]["hash"].as_str().unwrap()));
    assert!(project.read(&format!("out/episodes/{EPISODE}/patch.diff")).contains(&format!("+{report}")));
}

#[test]
fn a_server_gets_the_time_to_come_up_that_it_had() {
    let project = project("");
    let is_down = AtomicBool::new(true);
    let server = Server::start(move |request| match request.turn() {
        0 => shell("(sleep 0.5; echo done > $TMPDIR/up; sleep 100) >/dev/null 2>&1 &"),
        1 => {
            std::thread::sleep(Duration::from_secs(3));
            shell("cat $TMPDIR/up")
        }
        2 if is_down.swap(false, SeqCst) => Answer::http(500, json!({"error": "down"})),
        2 => shell("cp $TMPDIR/up out.txt"),
        _ => say("Done."),
    });
    project.run(&server, FLAGS).exits(1);
    project.run(&server, FLAGS).exits(0);
    assert_eq!((project.columns("completed"), server.requests().len()), (vec!["true".to_owned()], 5));
}

#[test]
fn a_difference_that_matters_starts_the_episode_afresh() {
    let random = "od -An -N8 -tu8 /dev/urandom | tr -d ' '";
    let shown = format!("{random} | tee $TMPDIR/n");
    let written = format!("{random} > n.txt");
    for (commands, why) in [
        ([shown.as_str(), "grep -x PRINTED $TMPDIR/n && echo done > out.txt"], "ran again, it gave"),
        ([written.as_str(), "echo done > out.txt"], "n.txt held"),
        (["d=$(mktemp -d); echo done > $d/x; echo $d", "cp PRINTED/x out.txt"], "the agent used `tmp."),
        (
            [
                "sleep 1; echo done > out.txt; git commit -qam x; git rev-parse HEAD; git reset -q --hard HEAD^",
                "git merge PRINTED",
            ],
            "the agent used",
        ),
    ] {
        let project = project("");
        resume(&project, &commands, "").0.says(AFRESH).says(why);
        assert!(project.read(&format!("out/episodes/{EPISODE}/discarded-1.jsonl")).contains(why));
    }
}

#[test]
fn what_a_discarded_attempt_cost_counts_towards_the_budget_and_not_the_arm() {
    let project = project("");
    let is_down = AtomicBool::new(true);
    // A call costs $0.25.
    let server = Server::start(move |request| {
        let answer = match request.turn() {
            0 => shell("od -An -N8 /dev/urandom; echo done > out.txt"),
            _ if is_down.swap(false, SeqCst) => return Answer::http(500, json!({"error": "down"})),
            _ => say("Done."),
        };
        answer.usage(99_996, 1)
    });
    let run = |more: &str| project.run(&server, &format!("{FLAGS} -m openai/gpt-4o -j 1 {more}"));
    run("").exits(1);
    run("").exits(0).says(AFRESH).says("spent $0.751").says("started afresh: $0.250");
    assert_eq!(project.columns("cost_usd"), ["0.5"]);
    run("--repeats 2 --budget 0.9").exits(1).says("$0.75");
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn an_episode_that_awaits_only_its_grade_runs_nothing_again() {
    let project = project("");
    let command = "od -An -N8 /dev/urandom; echo done > out.txt";
    let server = Server::start(move |it| if it.turn() == 0 { shell(command) } else { say("Done.") });
    project.run(&server, FLAGS).exits(0);
    let path = format!("out/episodes/{EPISODE}/trace.jsonl");
    let trace = project.read(&path);
    project
        .write(&path, trace.split_inclusive('\n').filter(|it| !it.contains("\"grade\"")).collect::<String>());
    project.run(&server, FLAGS).exits(0);
    assert_eq!((project.columns("completed"), server.requests().len()), (vec!["true".to_owned()], 2));

    // A fork needs the state, and gets no grade on another.
    let fork = format!("fork out {EPISODE} --at 0,1 -s react --base-url {}", server.url);
    project.bench(&fork).exits(1).says("can't be brought back to this step");
    let points = project.table("out/forks.csv");
    assert_eq!(
        Vec::from_iter(points.iter().map(|it| (&*it["forks"], &*it["unscored"]))),
        [("1", "0"), ("0", "1")]
    );
}

#[test]
fn a_real_path_that_the_agent_has_learnt_still_leads_to_its_checkout() {
    let project = project("");
    let commands =
        ["pwd", "echo done > PRINTED/../kept; ls -d PRINTED", "cp PRINTED/../kept PRINTED/out.txt"];
    carries_on(&project, &commands, "--sandbox none");

    let server = Server::start(|request| {
        let told = request.shared().split_once("Result: ").and_then(|(_, result)| result.lines().next());
        let path = told.unwrap();
        if request.turn() == 0 { shell(&format!("cp {path}/../kept {path}/out.txt")) } else { say("Done.") }
    });
    let fork =
        format!("fork out {EPISODE} --at 2 -s react --repeats 2 --sandbox none --base-url {}", server.url);
    project.bench(&fork).exits(0);
    assert_eq!(project.table("out/forks.csv")[0]["completed"], "2");
}

#[test]
fn an_outside_agents_commands_come_back_in_a_resume_and_in_a_fork_whoever_ran_them() {
    for (mode, tool) in [("shared", "run_command"), ("own", "bash")] {
        let project = project("");
        project.write("agent.py", include_str!("outside_agent.py"));
        project.write("bench.yaml", format!("arms: [{{name: mine, command: python3 agent.py {mode}}}]"));
        let is_down = AtomicBool::new(true);
        let server = Server::start(move |request| match request.turn() {
            1 if is_down.swap(false, SeqCst) => Answer::http(500, json!({"error": "down"})),
            turn @ (0 | 1) => call(tool, json!({"command": UNTRACKED[0][turn]})),
            _ => say("Done."),
        });
        project.run(&server, "--retries 0").exits(1);
        project.run(&server, "--retries 0").exits(0);
        assert_eq!((project.columns("completed"), server.requests().len()), (vec!["true".to_owned()], 4));

        let server = Server::start(|it| if it.turn() == 0 { shell("git stash pop") } else { say("Done.") });
        project.bench(&format!("fork out t1.mine.1 --at 1 -s react --base-url {}", server.url)).exits(0);
        assert_eq!(project.table("out/forks.csv")[0]["completed"], "1", "{mode}");
    }
}

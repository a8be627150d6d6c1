//! `-m replay/DIR` reproduces a run through the real tools, with no model.

use serde_json::json;

use crate::strategies::capable;
use crate::support::{Project, Server, call, repository, say};

#[test]
fn the_committed_run_is_reproduced_and_rescored_byte_for_byte() {
    let project = Project::empty();
    let committed = repository().join("results/local-study");
    project.bench(&format!("run -m replay/{} -o out", committed.display())).exits(0);
    crate::support::Outcome::of(project.program("cp").arg("-R").arg(&committed).arg("copy")).exits(0);
    project.bench("score copy").exits(0);
    for table in ["episodes.csv", "summary.csv", "comparisons.csv", "hypotheses.csv"] {
        let stored = std::fs::read_to_string(committed.join(table)).unwrap();
        assert_eq!(project.read(&format!("out/{table}")), stored);
        assert_eq!(project.read(&format!("copy/{table}")), stored);
    }
}

#[test]
fn a_note_goes_with_the_results_and_only_a_new_one_replaces_it() {
    let project = Project::new();
    let server = Server::start(capable);
    project.write("own.yaml", "note: |\n  A <b>pilot</b>,\n  by hand.\n");
    project.run(&server, "-c own.yaml -o recorded").exits(0).says("A <b>pilot</b>, by hand.");
    project.run(&server, "-o recorded").exits(0).says("by hand.");
    project.bench("run -m replay/recorded -o out").exits(0).says("by hand.");
    assert!(project.read("out/figures/decision.svg").contains("&lt;b&gt;pilot"));
    project.run(&server, "--note Reworded. -o recorded").exits(0);
    let report = project.read("recorded/report.md");
    assert!(report.contains("Reworded.") && !report.contains("by hand."));
    project.run(&server, &format!("--note {}", "x".repeat(501))).exits(2).says("500 characters");
}

#[test]
fn a_replay_takes_the_recorded_arms_and_limits_and_says_what_it_is() {
    let project = Project::new();
    let server = Server::start(capable);
    project.write("plan.md", "1. Write it");
    project.write("own.yaml", "step_limit: 1\narms:\n- strategy: hybrid\n- {name: fixed, strategy: plan-dag, options: {plan: plan.md}}");
    project.run(&server, "-c own.yaml -o recorded").exits(0);
    project.bench("run -m replay/recorded -o out").exits(0).says("recorded replies");
    assert_eq!(project.read("out/episodes.csv"), project.read("recorded/episodes.csv"));
    assert_eq!(project.columns("arm status completed"), ["hybrid step_limit true", "fixed step_limit true"]);
    project.write("repo/app.py", "changed");
    project.bench("run -m replay/recorded -o again").exits(2).says("task t1 has changed");
}

#[test]
fn a_time_limit_falls_where_it_fell() {
    let project = Project::new();
    let server = Server::start(|_| {
        std::thread::sleep(std::time::Duration::from_millis(400));
        call("run_command", json!({"command": "echo done >> out.txt"}))
    });
    project.run(&server, "-s react --time-limit 1 -o recorded").exits(0);
    project.bench("run -m replay/recorded -o out").exits(0);
    assert_eq!(project.columns("status"), ["time_limit"]);
    assert_eq!(project.read("out/episodes.csv"), project.read("recorded/episodes.csv"));
}

#[test]
fn lanes_are_played_in_their_recorded_order_up_to_a_limit() {
    let project = Project::new();
    let server = Server::start(|request| match request.role() {
        "planner" => say(json!([{"task": "One", "depends_on": []}, {"task": "Two", "depends_on": []}])),
        _ if request.tools().is_empty() => say("Out of steps."),
        _ => call(
            "write_file",
            json!({"path": "out.txt", "content": format!("{} {}", request.own_step(), request.turn())}),
        ),
    });
    project.run(&server, "-s plan-dag --step-limit 9 --repeats 4 -o recorded").exits(0);
    project.bench("run -m replay/recorded -o out").exits(0);
    assert_eq!(project.read("out/episodes.csv"), project.read("recorded/episodes.csv"));
    for patch in project.columns("episode").iter().map(|id| format!("episodes/{id}/patch.diff")) {
        assert_eq!(project.read(&format!("out/{patch}")), project.read(&format!("recorded/{patch}")));
    }
}

//! A provider's faults are never the agent's, and money and keys are kept safe.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::strategies::{capable, write_done};
use crate::support::{Answer, Outcome, Project, Server, call, say};

const KEY: &str = "sk-test-0123456789abcdefghij";

pub(crate) fn error(status: u16, code: &str, message: &str) -> Answer {
    Answer::http(status, json!({"error": {"message": message, "type": code, "code": code}}))
}

/// A server that answers with `fault` where `applies`, until the returned switch is set.
pub(crate) fn faulty(
    fault: Answer,
    applies: fn(&crate::support::Request) -> bool,
) -> (Server, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = Arc::clone(&mended);
    (
        Server::start(
            move |it| if applies(it) && !is_mended.load(SeqCst) { fault.clone() } else { capable(it) },
        ),
        mended,
    )
}

#[test]
fn a_wrong_key_stops_the_run_before_it_starts() {
    let project = Project::new();
    let server =
        Server::start_with_check(|| error(401, "invalid_api_key", &format!("Incorrect key {KEY}")), capable);
    let outcome = Outcome::of(project.run_command(&server, "").env("OPENAI_API_KEY", KEY))
        .exits(1)
        .says("OPENAI_API_KEY");
    assert_eq!((outcome.stderr.lines().count(), outcome.stderr.contains(KEY)), (2, false));
    assert!(server.requests().is_empty() && !project.path("out").exists());
}

#[test]
fn a_revoked_key_or_an_empty_account_marks_nothing_as_done() {
    for fault in
        [error(401, "invalid_api_key", "Incorrect key"), error(429, "insufficient_quota", "No credit")]
    {
        let project = Project::new();
        let (server, mended) = faulty(fault, |request| request.turn() == 1);
        project.run(&server, "-s react --repeats 5 -j 1").exits(1).says("stopped");
        assert_eq!(
            (project.columns("status completed"), server.requests().len()),
            (vec!["error ".to_owned()], 2)
        );
        mended.store(true, SeqCst);
        project.run(&server, "-s react --repeats 5 -j 1").exits(0);
        assert_eq!(project.columns("completed model_calls"), ["true 2"; 5]);
        assert_eq!(server.requests().len(), 11);
    }
}

#[test]
fn an_outage_past_the_time_limit_is_an_error_and_a_resume_goes_on() {
    let project = Project::new();
    let (server, mended) =
        faulty(error(503, "overloaded", "Busy").header("retry-after", "3"), |it| it.turn() == 1);
    let flags = "-s react --retries 2 --time-limit 5";
    project.run(&server, flags).exits(1).says("not scored");
    assert_eq!(project.columns("status completed steps"), ["error  1"]);
    mended.store(true, SeqCst);
    project.run(&server, flags).exits(0);
    assert_eq!(project.columns("status completed steps model_calls"), ["finished true 1 2"]);
}

#[test]
fn errors_on_one_arms_hard_task_do_not_raise_its_score() {
    let project = Project::new();
    project.add_task("hard", "implement");
    let server = Server::start(|request| match (request.opening().contains("Ticket hard"), request.role()) {
        (true, "agent") => error(500, "server_error", "Oops"),
        (true, _) => say("No idea."),
        _ => capable(request),
    });
    project.run(&server, "--retries 0").exits(1);
    let summary = project.table("out/summary.csv");
    let cells: Vec<_> = summary
        .iter()
        .map(|row| format!("{} {} {}", row["arm"], row["errors"], row["completion_rate"]))
        .collect();
    assert_eq!(cells, ["react 1 1", "plan-execute 0 1"]);
}

#[test]
fn a_200_with_an_error_or_no_choices_is_retried() {
    let project = Project::new();
    let seen = AtomicUsize::new(0);
    let server = Server::start(move |request| match seen.fetch_add(1, SeqCst) {
        0 => Answer::http(200, json!({"error": {"code": 429, "message": "Busy"}})),
        2 => Answer::http(200, json!({"choices": []})),
        _ => capable(request),
    });
    project.run(&server, "-s react").exits(0);
    assert_eq!(project.columns("completed model_calls total_tokens"), ["true 2 220"]);
}

#[test]
fn missing_usage_is_estimated_so_that_the_token_limit_fires() {
    let project = Project::new();
    let server = Server::start(|_| {
        let mut answer = write_done();
        answer.body["usage"].take();
        answer
    });
    project.run(&server, "-s react --token-limit 2000").exits(0);
    assert_eq!(project.columns("status tokens_estimated"), ["token_limit true"]);
}

#[test]
fn an_overflow_is_the_agents_result_and_is_not_sent_again() {
    let project = Project::new();
    let (server, _) =
        faulty(error(400, "context_length_exceeded", "Too long"), |request| request.turn() == 1);
    project.run(&server, "-s react").exits(0);
    assert_eq!(
        (project.columns("status completed"), server.requests().len()),
        (vec!["context_limit true".to_owned()], 2)
    );
}

#[test]
fn the_budget_holds_across_concurrent_episodes_and_resumes() {
    let project = Project::new();
    // A cent a call, so 20 episodes need 40 cents.
    let server = Server::start(|request| capable(request).usage(2000, 500));
    let run = |budget: &str| {
        project.run(
            &server,
            &format!("-m openai/gpt-4o -s react --repeats 20 -j 8 --max-output-tokens 500 --budget {budget}"),
        )
    };
    run("0.105").exits(1).says("Raise --budget");
    assert_eq!(server.requests().len(), 10);
    run("0.105").exits(1);
    assert_eq!(server.requests().len(), 10);
    run("0.255").exits(1);
    assert_eq!(server.requests().len(), 25);
    run("1").exits(0);
    assert_eq!(
        (project.columns("completed cost_usd"), server.requests().len()),
        (vec!["true 0.02".to_owned(); 20], 40)
    );
}

#[test]
fn no_key_reaches_the_model_a_file_or_the_terminal() {
    let project = Project::new();
    project.write(".env", format!("OPENAI_API_KEY={KEY}\n"));
    let look = format!("env; cat /proc/*/environ {} | tr '\\0' '\\n'", project.path(".env").display());
    let server = Server::start(move |request| match request.turn() {
        0 => call("run_command", json!({"command": look})),
        _ => error(500, "server_error", &format!("Could not bill {KEY}")),
    });
    let outcome = project.run(&server, "-s react --retries 1 --watch").exits(1).says("Could not bill");
    assert!(server.requests()[1].last().contains("PATH="));
    let bodies = Vec::from_iter(server.requests().into_iter().map(|request| request.body));
    assert!(!format!("{outcome:?}{bodies:?}").contains(KEY));
    Outcome::of(project.program("grep").args(["-r", KEY, "out"])).exits(1);
}

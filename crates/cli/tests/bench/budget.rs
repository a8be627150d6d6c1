//! The run's budget is a ceiling.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::outside::with_agent;
use crate::strategies::capable;
use crate::support::{Answer, Project, Request, Server, say};

/// $2.50 in and $10 out, for a million tokens.
const MODEL: &str = "-m openai/gpt-4o";

/// A server that keeps to each request's cap, and adds up what it would bill.
fn billing(script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> (Server, Arc<Mutex<f64>>) {
    let billed = Arc::new(Mutex::new(0.0));
    let total = Arc::clone(&billed);
    let server = Server::start(move |request| {
        let mut answer = script(request);
        let cap = request.body["max_tokens"].as_u64().unwrap();
        let wanted = answer.body["usage"]["completion_tokens"].as_u64().unwrap();
        if wanted > cap {
            answer.body["choices"][0]["finish_reason"] = "length".into();
        }
        *total.lock().unwrap() += (1000.0 * 2.5 + wanted.min(cap) as f64 * 10.0) / 1e6;
        answer.usage(1000, wanted.min(cap))
    });
    (server, billed)
}

fn overhead(project: &Project) -> Vec<Value> {
    project.read("out/overhead.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_reply_that_the_budget_cuts_short_is_paid_for_and_is_not_the_agents() {
    for (project, arm) in [(Project::new(), "-s react"), (with_agent("shared"), "")] {
        let (server, billed) =
            billing(|it| if it.turn() == 1 { say("Done.").usage(0, 16000) } else { capable(it) });
        let run = |budget: f64| project.run(&server, &format!("{MODEL} {arm} --budget {budget}"));
        for _ in 0..2 {
            run(0.05).exits(1).says("Raise --budget");
            assert_eq!(project.columns("status completed model_calls"), ["error  1"]);
            assert!((0.04..=0.05).contains(&*billed.lock().unwrap()), "{billed:?}");
        }
        assert!(overhead(&project).iter().any(|it| it["reason"] == "the budget cut the reply short"));
        run(1.0).exits(0);
        assert_eq!(project.columns("status completed model_calls output_tokens"), ["finished true 2 16010"]);
    }
}

#[test]
fn long_replies_side_by_side_stay_under_the_budget() {
    let project = Project::new();
    let (server, billed) = billing(|request| capable(request).usage(0, 9000));
    project.run(&server, &format!("{MODEL} -s react --repeats 20 -j 8 --budget 1")).exits(1);
    assert!((0.95..=1.0).contains(&*billed.lock().unwrap()), "{billed:?}");
    assert!(project.columns("status").iter().all(|status| status == "finished" || status == "error"));
}

#[test]
fn replies_that_break_off_are_counted_and_a_resume_remembers_them() {
    let project = Project::new();
    let (server, billed) = billing(|_| {
        let mut answer = say("Half").usage(0, 2000);
        answer.body["choices"][0]["finish_reason"] = "error".into();
        answer
    });
    for _ in 0..3 {
        project.run(&server, &format!("{MODEL} -s react --retries 2 --budget 0.1")).exits(1);
    }
    assert!((0.08..=0.1).contains(&*billed.lock().unwrap()), "{billed:?}");
}

#[test]
fn the_checks_of_earlier_runs_count_and_a_torn_line_is_dropped() {
    let project = Project::new();
    let server = Server::start_with_check(|| say("ok").usage(4000, 0), |_| Answer::http(500, Value::Null));
    let run = || project.run(&server, &format!("{MODEL} -s react --retries 0 --budget 1"));
    run().exits(1);
    project.write("out/overhead.jsonl", project.read("out/overhead.jsonl") + "{\"model\": \"ope");
    run().exits(1);
    assert_eq!(overhead(&project).len(), 2);
    project.run(&server, &format!("{MODEL} -s react --budget 0.02")).exits(1).says("$0.0200 is spent");
    assert_eq!(overhead(&project).len(), 2);
    project.write("out/overhead.jsonl", "nonsense\n");
    run().says("overhead.jsonl is damaged");
}

#[test]
fn a_merged_run_counts_each_shards_overhead_once() {
    let project = Project::new();
    project.add_task("t2", "debug");
    // Each check costs $0.10.
    let server = Server::start_with_check(|| say("ok").usage(40_000, 0), capable);
    for shard in [1, 2] {
        project.run(&server, &format!("{MODEL} -s react --shard {shard}/2 -o s{shard}")).exits(0);
    }
    for merge in ["s1 s2 -o out", "s1 s2 -o out", "out -o copy"] {
        project.bench(&format!("merge {merge}")).exits(0).says("requests outside any episode: $0.200");
    }
    let more = format!("{MODEL} -s react --repeats 2 --budget 0.2");
    project.run(&server, &more).exits(1).says("$0.2000 of it on checks");
}

#[test]
fn a_budget_is_kept_through_openrouter_where_the_makers_price_holds() {
    let project = Project::new();
    let server = Server::start(capable);
    project.run(&server, "-m openrouter/deepseek/deepseek-v4-pro --budget 1").exits(2).says("has no price");
    project.run(&server, "-m openrouter/anthropic/claude-sonnet-4.6 -s react --budget 1").exits(0);
    assert_eq!(project.columns("cost_usd"), ["0.0009"]);
}

//! Tokens that no provider counted, and their price, are marked wherever they are worded.

use crate::stages::{forgetful, shop};
use crate::strategies::capable;
use crate::support::{Answer, Project, Request, Server};

/// Only the planner's replies lack usage, so `react` has no estimates.
fn run_with_an_estimated_planner(project: Project, script: fn(&Request) -> Answer) -> Project {
    let server = Server::start(move |request| {
        let mut answer = script(request);
        if request.role() == "planner" {
            answer.body["usage"].take();
        }
        answer
    });
    project.run(&server, "-m openrouter/anthropic/claude-sonnet-4.6").exits(0);
    project
}

/// How many estimates are marked in the first line that has `row`, after `heading`.
fn marks(text: &str, heading: &str, row: &str) -> usize {
    let mut lines = text.lines().skip_while(|line| !line.contains(heading));
    let line = lines.find(|line| line.contains(row));
    line.unwrap_or_else(|| panic!("no {row} after {heading} in {text}")).matches('≈').count()
}

#[test]
fn the_report_marks_just_the_arm_and_the_role_whose_usage_is_estimated() {
    let project = run_with_an_estimated_planner(Project::new(), capable);
    let report = project.read("out/report.md").replace(r"\$", "$");
    for text in ["The run spent ≈$", "(react: $", "plan-execute: ≈$", "An episode cost $", "and ≈$"] {
        assert!(report.contains(text), "{text} in {report}");
    }
    let decision = report.lines().find(|line| line.contains("| Undecided |")).unwrap();
    for text in [decision, &project.read("out/figures/decision.svg")] {
        assert!(text.contains(" $") && text.contains("≈$"), "{text}");
    }
    for (heading, row, expected) in [
        ("Which arm to use", "| Undecided |", 1),
        ("By suite and arm", "| react |", 0),
        ("By suite and arm", "| plan-execute |", 2),
        // One arm's mean, and both differences.
        ("## Differences", "| Tokens |", 3),
        ("## Differences", "| Corrections |", 0),
        ("Tokens by role", "| planner |", 4),
        ("Tokens by role", "| executor |", 0),
    ] {
        assert_eq!(marks(&report, heading, row), expected, "{row} after {heading} in {report}");
    }
}

#[test]
fn the_table_by_stage_marks_them() {
    let report = run_with_an_estimated_planner(shop(), forgetful).read("out/report.md");
    let by_arm = ["| 1 | react |", "| 1 | plan-execute |"].map(|row| marks(&report, "| Stage |", row));
    assert_eq!(by_arm, [0, 2], "{report}");
}

#[test]
fn show_table_and_compare_mark_them() {
    let project = run_with_an_estimated_planner(Project::new(), capable);
    let printed = |arguments: &str| project.bench(arguments).exits(0).stdout;

    let list = printed("show out");
    assert_eq!([".react.", ".plan-execute."].map(|row| marks(&list, "", row)), [0, 1]);
    let id = list.split_whitespace().find(|word| word.contains(".plan-execute.")).unwrap();
    let episode = printed(&format!("show out {id}"));
    assert_eq!(["(planner", "(executor", "Tokens"].map(|row| marks(&episode, "", row)), [1, 0, 1]);

    let command = "table out --by arm --metric steps,input_tokens,cost_usd";
    let table = printed(command);
    assert_eq!(["| react", "| plan-execute"].map(|row| marks(&table, "", row)), [0, 2]);
    let csv = printed(&format!("{command} --format csv"));
    assert!(csv.lines().next().unwrap().ends_with("cost_usd,tasks,episodes,errors"), "{csv}");
    assert!(!csv.contains('≈'), "{csv}");

    let note = format!("whose tokens and cost are estimates: {id}.");
    assert!(printed("compare out out --metric total_tokens").contains(&note));
    assert!(!printed("compare out out").contains("estimates"));
}

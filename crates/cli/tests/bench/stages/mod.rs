//! Tasks whose requests come one after another.

mod files;
mod running;
mod stored;

use serde_json::json;

use crate::strategies::finish;
use crate::support::{Answer, Project, Request, call, plan, say};

const EPISODE: &str = "shop.react.1";
const TASK: &str = "\
id: shop
fixture: ../../repo
stages:
  - prompt: Ticket ONE. Price things.
    check: &checks
      command: for it in checks/*.py; do PYTHONPATH=. python3 $it || exit 1; done
  - prompt: Ticket TWO. Prices take a rate.
    check: *checks
  - prompt: Ticket THREE. Why is nobody welcomed?
    suite: explore
    check: {root_cause: app.py::greet}
";
const FIRST_PRICE: &str = "def price(count):\n    return count + count\n";
const FIRST_TOTAL: &str = "from lib import price\n\n\ndef total():\n    return price(1)\n";
const SECOND_PRICE: &str = "def price(amount, rate):\n    product = rate * amount\n    return product\n";
const SECOND_TOTAL: &str = "from lib import price\n\n\ndef total():\n    return price(1, 2)\n";

/// Stage 2 changes a signature that stage 1 wrote a caller of, and stage 3 asks a question.
pub(crate) fn shop() -> Project {
    let project = Project::empty();
    project.write("repo/app.py", "def greet(name):\n    return name\n");
    project.write("tasks/shop/task.yaml", TASK);
    for (path, content) in [
        ("1/hidden/checks/first.py", "import main\nassert main.total() == 2\n"),
        ("1/solution/lib.py", FIRST_PRICE),
        ("1/solution/main.py", FIRST_TOTAL),
        ("2/setup/rates.txt", "2\n"),
        (
            "2/hidden/checks/second.py",
            "import lib\nassert lib.price(3, int(open('rates.txt').read())) == 6\n",
        ),
        ("2/solution/lib.py", SECOND_PRICE),
        ("2/solution/main.py", SECOND_TOTAL),
        ("2/wrong/caller-forgotten/lib.py", SECOND_PRICE),
    ] {
        project.write(&format!("tasks/shop/stages/{path}"), content);
    }
    project
}

fn stage_of(request: &Request) -> usize {
    let body = request.body.to_string();
    1 + ["Ticket TWO", "Ticket THREE"].iter().filter(|words| body.contains(**words)).count()
}

/// How often the model has spoken in this conversation since its stage began.
fn turn_in_stage(request: &Request) -> usize {
    let begins = |message: &&serde_json::Value| {
        message["content"].as_str().is_some_and(|it| it.contains("Now do your part"))
    };
    request
        .messages()
        .iter()
        .rev()
        .take_while(|it| !begins(it))
        .filter(|it| it["role"] == "assistant")
        .count()
}

fn write(path: &str, content: &str) -> Answer {
    call("write_file", json!({"path": path, "content": content}))
}

/// Completes stages 1 and 3, and forgets the caller in stage 2.
pub(crate) fn forgetful(request: &Request) -> Answer {
    let stage = stage_of(request);
    let answer = ["Priced.", "Rated.", "Root cause: app.py::greet"][stage - 1];
    match (request.role(), stage, turn_in_stage(request)) {
        ("classifier", ..) => say(json!({"phase": "implement"})),
        ("planner", ..) => plan(&[&format!("Do part {stage}")]),
        ("replanner", ..) => finish(answer),
        (_, 1, 0) => write("lib.py", FIRST_PRICE),
        (_, 1, 1) => write("main.py", FIRST_TOTAL),
        (_, 2, 0) => write("lib.py", SECOND_PRICE),
        _ => say(answer),
    }
}

/// These columns of `out/stages.csv`, joined by spaces, for each row.
fn stage_columns(project: &Project, names: &str) -> Vec<String> {
    let rows = project.table("out/stages.csv");
    rows.iter().map(|row| names.split(' ').map(|name| &*row[name]).collect::<Vec<_>>().join(" ")).collect()
}

//! Doing again, for a fork, what an outside agent did with its own tools.
//!
//! Each program words its results in its own way, so those are not compared. A command that worked must work again.

use std::sync::LazyLock;

use phasebench_checkout::quoted;
use phasebench_trace::{Change, Step, ToolKind};
use regex::Regex;

use super::ToolRunner;
use super::again::differs;
use crate::HarnessError;

/// What a shell says of a program that only the agent had, such as its own `rg`.
const NOT_FOUND: i32 = 127;
/// Claude Code's shell stays where the last command left it.
const IN_LAST_FOLDER: &str =
    "cd \"$(cat ~/.last-folder 2>/dev/null || pwd)\"; trap 'pwd >~/.last-folder' EXIT\n";

static SCRIPTED_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"exec_command\(\s*\{\s*"?cmd"?\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("the pattern is fixed")
});

impl ToolRunner {
    /// Returns what it changed. The files that the step had changed are left as they were recorded.
    pub(crate) async fn run_own_again(&mut self, step: &Step) -> Result<Vec<Change>, HarnessError> {
        let commands = commands_of(step).ok_or_else(|| differs(step, "no command could stand for it"))?;
        let mut changes = Vec::new();
        for command in commands {
            let output = self.workspace.run(&self.relocate(&command), None).await?;
            // Agents take an exit code of 1 for an answer, as from `grep`.
            if !step.failed && !matches!(output.exit_code, Some(0 | 1 | NOT_FOUND)) {
                return Err(differs(step, "it failed"));
            }
            changes.extend(self.workspace.changes()?);
        }
        self.workspace.apply(&step.changes)?;
        changes.extend_from_slice(&step.changes);
        Ok(changes)
    }
}

/// The commands that do what the step did, beyond its changes to the checkout. `None` if that can't be told.
fn commands_of(step: &Step) -> Option<Vec<String>> {
    if let Some(command) = step.command() {
        return match step.tool.as_str() {
            "exec" => commands_in_script(command),
            _ => Some(vec![in_its_place(step, command)]),
        };
    }
    // The paths of files in the checkout were made relative.
    match step.file().filter(|file| file.starts_with('/') && step.kind() == ToolKind::Write && !step.failed) {
        // A plan's file is the agent's own, and the history has the plan.
        Some(file) if !file.contains("/plans/") => {
            let file = quoted(file);
            Some(vec![format!(
                "mkdir -p \"$(dirname {file})\" && printf %s {} >{file}",
                quoted(step.content()?)
            )])
        }
        _ => Some(Vec::new()),
    }
}

fn in_its_place(step: &Step, command: &str) -> String {
    let entering = match step.text(&["workdir"]) {
        Some(folder) => format!("cd {} || exit 2\n", quoted(folder)),
        None if step.tool == "Bash" => IN_LAST_FOLDER.to_owned(),
        None => String::new(),
    };
    let is_left_running = step.arguments.get("run_in_background").is_some_and(|it| it == true)
        || step.result.contains("Process running with session ID");
    if is_left_running { format!("{entering}({command}\n) >/dev/null 2>&1 &") } else { entering + command }
}

/// Codex's newer models call its tools from JavaScript. A command that the script computes can't be read.
fn commands_in_script(script: &str) -> Option<Vec<String>> {
    let literals = SCRIPTED_COMMAND.captures_iter(script).map(|found| serde_json::from_str(&found[1]).ok());
    let commands: Vec<String> = literals.collect::<Option<_>>()?;
    (commands.len() == script.matches("exec_command(").count()).then_some(commands)
}

#[cfg(test)]
mod tests {
    use super::commands_in_script;

    #[test]
    fn a_scripts_commands_are_read_only_if_all_are_literal() {
        let literal =
            r#"text(await tools.exec_command({"cmd": "echo \"a\""})); tools.exec_command({cmd:"ls"})"#;
        assert_eq!(commands_in_script(literal), Some(vec![r#"echo "a""#.to_owned(), "ls".to_owned()]));
        assert_eq!(commands_in_script("for (const cmd of all) await tools.exec_command({cmd})"), None);
    }
}

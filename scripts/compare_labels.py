"""Compares bench's labels with the human labels of Bouzenia and Pradel (arXiv 2506.18824).

FOLDER has a folder for each run, with the authors' thoughts_actions.txt, results_actions.txt,
action_action.csv and thought_thought.csv. The first two are in trajectories/AGENT/parsed/ of
sola-st/llm-agents-study, and the others in AGENT_csv/. docs/interop.md gives the results.
"""

import argparse
import ast
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

TURN = re.compile(
    r"^(?:Thought and Action at i|I)teration \d+: Thought=(.*?); Action=(.*?)$", re.MULTILINE | re.DOTALL
)
RESULT = re.compile(
    r"^Result at iteration \d+: (.*?); (?:Next action|Action at iteration\d+ ): ", re.MULTILINE | re.DOTALL
)


def as_atif(run: Path) -> dict[str, Any]:
    turns = TURN.findall((run / "thoughts_actions.txt").read_text(encoding="utf-8"))
    results = RESULT.findall((run / "results_actions.txt").read_text(encoding="utf-8"))
    steps = []
    for number, ((thought, text), result) in enumerate(zip(turns, results, strict=True), 1):
        action = ast.literal_eval(text)
        arguments = json.loads(action["arguments"]) if "arguments" in action else action["args"]
        call = {"tool_call_id": "call", "function_name": action["name"], "arguments": arguments}
        steps.append(
            {
                "step_id": number,
                "source": "agent",
                "message": thought,
                "tool_calls": [call],
                "observation": {"results": [{"source_call_id": "call", "content": result}]},
            }
        )
    return {"agent": {"name": "labelled", "version": "0"}, "steps": steps}


def our_labels(bench: str, trajectory: dict[str, Any]) -> tuple[dict[int, int], set[int]]:
    """Each identical step with its earlier twin, and the turns with a stated correction. A turn has one step."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "run.json"), Path(folder, "out")
        file.write_text(json.dumps(trajectory), encoding="utf-8")
        subprocess.run([bench, "import", file, "-o", out], check=True, capture_output=True)
        story = subprocess.run([bench, "show", out, "run"], check=True, capture_output=True, text=True).stdout
    identical, stated = {}, set()
    for turn, text in enumerate(re.split(r"^Turn \d+ ", story, flags=re.MULTILINE)[1:], 1):
        if twin := re.search(r"^ +>> Identical step: .* (\d+)\.$", text, re.MULTILINE):
            identical[turn] = int(twin[1])
        if re.search(r"^ +>> Correction, stated", text, re.MULTILINE):
            stated.add(turn)
    return identical, stated


def their_labels(file: Path) -> list[str]:
    """The first relates step 2 to step 1."""
    with file.open(encoding="utf-8-sig", newline="") as rows:
        return [row["label"].strip() for row in csv.DictReader(rows)]


def table_row(name: str, pairs: list[tuple[bool, bool]]) -> str:
    both, only_theirs, only_ours, neither = (
        pairs.count((a, b)) for a in (True, False) for b in (True, False)
    )
    theirs, ours = (both + only_theirs) / len(pairs), (both + only_ours) / len(pairs)
    chance = theirs * ours + (1 - theirs) * (1 - ours)
    kappa = f"{((both + neither) / len(pairs) - chance) / (1 - chance):.2f}" if chance < 1 else "none"
    return f"| {name} | {len(pairs)} | {both} | {only_theirs} | {only_ours} | {neither} | {kappa} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bench", default="bench", help="the binary")
    arguments = parser.parse_args()
    runs = sorted(file.parent for file in arguments.folder.glob("*/action_action.csv"))
    if not runs:
        parser.error(f"no folder in {arguments.folder} has an action_action.csv")

    rows: dict[tuple[str, str], list[tuple[bool, bool]]] = {}
    for run in runs:
        trajectory = as_atif(run)
        identical, stated = our_labels(arguments.bench, trajectory)
        actions, thoughts = (
            their_labels(run / f"{name}.csv") for name in ("action_action", "thought_thought")
        )
        for step, action, thought in zip(
            range(2, len(trajectory["steps"]) + 1), actions, thoughts, strict=True
        ):
            comparisons = {
                "Repetition / identical to the step before": (
                    action == "Repetition",
                    identical.get(step) == step - 1,
                ),
                "Repetition / identical to any earlier step": (action == "Repetition", step in identical),
                "Contradiction / stated correction": (thought == "Contradiction", step in stated),
            }
            for name, pair in comparisons.items():
                for scope in ("all", run.name):
                    rows.setdefault((name, scope), []).append(pair)

    print("| Theirs / ours | Pairs | Both | Only theirs | Only ours | Neither | Cohen's kappa |")
    print("|---" * 7 + "|")
    for (name, scope), pairs in sorted(rows.items()):
        print(table_row(f"{name}: {scope}", pairs))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times the commands that only read, steps in a large repository, and scoring at two sizes. Linux only."""

import argparse
import json
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

import standin
from usage import usage_of
from workload import TASK, make_fixture

STARTS = ["--help", "list", "run -m anthropic/claude-sonnet-5 --dry-run"]
TASKS = 100
LARGE_FILES = 20_000


def write_task(scratch: Path, number: int) -> Path:
    """Returns its fixture, which differs from the other tasks' in every file."""
    folder = scratch / "tasks" / f"t{number}"
    for module in make_fixture(folder / "repo").rglob("*.py"):
        module.write_text(f"{module.read_text()}VARIANT = {number}\n")
    suite = ("explore", "implement", "debug")[number % 3]
    task = {"id": folder.name, "suite": suite, "fixture": "./repo", "prompt": TASK}
    (folder / "task.yaml").write_text(json.dumps({**task, "check": {"command": "true"}}))
    return folder / "repo"


def record(bench: str, scratch: Path, arms: str) -> Path:
    """Runs the workload on the tasks, with an arm named after each letter."""
    (scratch / "bench.yaml").write_text(json.dumps({"arms": [{"name": name} for name in arms]}))
    with standin.running("--differ") as port:
        flags = ["--tasks", f"{scratch}/tasks", "-c", f"{scratch}/bench.yaml", "-o", f"{scratch}/run"]
        usage_of([bench, "run", "-m", "openai/standin", "--base-url", f"http://127.0.0.1:{port}/v1", *flags])
    return scratch / "run"


def time_steps_in_a_large_repository(bench: str, scratch: Path) -> None:
    repository = write_task(scratch, 0)
    for number in range(LARGE_FILES):
        folder = repository / "more" / str(number // 30)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.py").write_text(f"value = {number}\n" * 60)
    trace = record(bench, scratch, "a") / "episodes/t0.a.1/trace.jsonl"
    events = [json.loads(line) for line in trace.read_text().splitlines()]
    for tool in ("read_file", "write_file", "run_command", "search_code"):
        spans = [
            now["seconds"] - then["seconds"] for then, now in pairwise(events) if now.get("tool") == tool
        ]
        print(f"{1000 * statistics.median(spans):6.0f} ms  {tool} among {LARGE_FILES} files")


def repeat(run: Path, repeats: int) -> None:
    """Copies each episode, as if it had been run so many times."""
    manifest = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps({**manifest, "repeats": repeats}))
    for trace in list(run.glob("episodes/*.1/trace.jsonl")):
        start, rest = trace.read_text().split("\n", 1)
        for number in range(2, repeats + 1):
            copy = trace.parent.with_suffix(f".{number}")
            copy.mkdir(exist_ok=True)
            (copy / trace.name).write_text(json.dumps({**json.loads(start), "repeat": number}) + "\n" + rest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="target/release/bench", help="the binary to measure")
    bench = parser.parse_args().bench
    for arguments in STARTS:
        seconds = statistics.median(usage_of([bench, *arguments.split()]).seconds for _ in range(11))
        print(f"{1000 * seconds:6.0f} ms  bench {arguments}")
    with tempfile.TemporaryDirectory() as scratch:
        time_steps_in_a_large_repository(bench, Path(scratch, "large"))
        for number in range(TASKS):
            write_task(Path(scratch), number)
        run = record(bench, Path(scratch), "ab")
        for repeats in (5, 50):
            repeat(run, repeats)
            for command in ("score", "report"):
                seconds, _, peak = usage_of([bench, command, str(run)])
                print(f"{seconds:6.1f} s  {peak:4.0f} MiB  bench {command}, {2 * TASKS * repeats} episodes")


if __name__ == "__main__":
    main()

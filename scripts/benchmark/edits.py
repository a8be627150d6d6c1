#!/usr/bin/env python3
"""Measures what one more edit of Django 4.2 costs, in `bench run` and in `bench score`. Linux only."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import standin
from usage import Usage, usage_of

DJANGO = {"pypi": "Django==4.2", "sha256": "c36e2ab12824e2ac36afa8b2515a70c53c7742f0d6eaefa7311ec379558db997"}
IMPORTED_BY_HUNDREDS = "django/db/models/__init__.py"
OF_100_KB = "django/db/models/query.py"
# Each edit adds a line after this one.
LINES = {
    IMPORTED_BY_HUNDREDS: "from django.core.exceptions import ObjectDoesNotExist",
    OF_100_KB: "MAX_GET_RESULTS = 21",
}
# The file to edit, and the files to keep. The peak of the whole repository would hide a small growth.
CASES = [(IMPORTED_BY_HUNDREDS, []), (OF_100_KB, []), (OF_100_KB, [OF_100_KB])]
FEW = 10
MANY = 110


def episode(bench: str, scratch: Path, path: str, edits: int) -> dict[str, Usage]:
    """One episode of so many edits, and what each command took for it."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    with standin.running(f"--steps={edits}", "--edit", path, LINES[path]) as port:
        model = ["-m", "openai/standin", "--base-url", f"http://127.0.0.1:{port}/v1"]
        flags = ["--tasks", f"{scratch}/task", "-s", "react", "--step-limit", str(edits + 1), "-o", str(out)]
        run = usage_of([bench, "run", *model, *flags])
    if (out / "episodes/django.react.1/patch.diff").read_text().count("\n+EDIT_") != edits:
        sys.exit(f"not every edit of {path} was made, so the figures would mean nothing")
    return {"run": run, "score": usage_of([bench, "score", str(out)])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="target/release/bench", help="the binary to measure")
    bench = parser.parse_args().bench
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        task = {"id": "django", "suite": "implement", "fixture": "./django", "prompt": "Add some constants."}
        (scratch / "task/django").mkdir(parents=True)
        (scratch / "task/task.yaml").write_text(json.dumps({**task, "check": {"command": "true"}}))
        print(f"| File | Command | CPU s an edit | MiB an edit | CPU s and peak MiB with {FEW} edits |")
        print("|---|---|--:|--:|--:|")
        for path, only in CASES:
            fixture = {"source": DJANGO, "only": only or None}
            (scratch / "task/django/fixture.yaml").write_text(json.dumps(fixture))
            # So that the download is in no figure.
            episode(bench, scratch, path, 1)
            few = episode(bench, scratch, path, FEW)
            many = episode(bench, scratch, path, MANY)
            for command, base in few.items():
                cpu = (many[command].cpu_seconds - base.cpu_seconds) / (MANY - FEW)
                memory = (many[command].peak_mib - base.peak_mib) / (MANY - FEW)
                whole = f"{base.cpu_seconds:.1f}, {base.peak_mib:.0f}"
                name = f"{path}, alone" if only else path
                print(f"| {name} | {command} | {cpu:.3f} | {memory:.2f} | {whole} |", flush=True)


if __name__ == "__main__":
    main()

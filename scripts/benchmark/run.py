#!/usr/bin/env python3
"""Measures bench beside its peers in one sitting, and prints the tables of docs/speed.md. Linux only."""

import argparse
import json
import statistics
import subprocess
import sys
from itertools import product
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PACKAGES = {
    "langgraph": ["langgraph==1.3.6", "langchain-openai==1.8.11"],
    "inspect": ["inspect-ai==0.3.298", "openai"],
    "mini": ["mini-swe-agent==2.4.6", "litellm==1.114.2"],
}
BUSY = ["-n", "50", "-c", "10"]
WIDE = ["-n", "200", "-c", "200", "--latency-ms", "500"]
EPISODES = {"alike": [], "different": ["--differ"]}


def interpreter(peer: str) -> str:
    if peer not in PACKAGES:
        return sys.executable
    environment = Path.home() / ".cache/phasebench/peers" / peer
    python = str(environment / "bin/python")
    subprocess.run(["uv", "venv", "--quiet", "--allow-existing", environment], check=True)
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *PACKAGES[peer]]
    subprocess.run(install, check=True)
    return python


def measure(peer: str, python: str, bench: str, load: list[str]) -> dict[str, Any]:
    command = [sys.executable, str(HERE / "measure.py"), peer, "--python", python, "--bench", bench, *load]
    result: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    print(result, file=sys.stderr)
    if result.get("passed") != result["episodes"]:
        sys.exit(f"{peer} did not pass every episode, so its figures would mean nothing")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", default=["bench", *PACKAGES, "bare"])
    parser.add_argument("--bench", default="target/release/bench", help="the binary to measure")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of so many")
    parser.add_argument("--episodes", nargs="+", choices=EPISODES, default=list(EPISODES))
    args = parser.parse_args()
    pythons = {peer: interpreter(peer) for peer in args.peers}
    print("| | Episodes | CPU ms a step | With the rest of the machine | Wall over ideal | Peak MiB |")
    print("|---|---|---|---|---|---|")
    for (peer, python), kind in product(pythons.items(), args.episodes):
        busy, wide = (
            [measure(peer, python, args.bench, load + EPISODES[kind]) for _ in range(args.rounds)]
            for load in (BUSY, WIDE)
        )
        own = statistics.median(run["cpu_ms_per_step"] for run in busy)
        whole = statistics.median(1000 * (run["cpu_s"] + run["other_cpu_s"]) / run["calls"] for run in busy)
        wall = statistics.median(run["wall_s"] / run["ideal_s"] for run in wide)
        memory = statistics.median(run["peak_rss_mib"] for run in wide)
        print(f"| {peer} | {kind} | {own:.1f} | {whole:.1f} | {wall:.2f}× | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()

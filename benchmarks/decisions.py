"""Times `lore decisions extract` and `lore why` on repositories, and lists which ADRs supersede which.

    python benchmarks/decisions.py REPO... [--tracker EXPORT --project NAME] [--sample N] [--peer COMMAND]

Each repository is cloned and read in a new home. `--sample` prints a random sample of the decisions that a
model found, for rating. `--peer` is the path of `repowise`, which is then timed without a model. The
published figures are for bitcoin-core/secp256k1, alphagov/govuk-puppet, npryce/adr-tools, adr/madr,
thomvaill/log4brains and alphagov/govuk-aws.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

LORE = Path(sys.executable).with_name("lore")
QUESTIONS = 10


def run(
    *command: object, cwd: Path | None = None, env: dict[str, str] | None = None
) -> tuple[str, float, float]:
    """Runs a command, and returns its output, the elapsed seconds and the CPU seconds."""
    started, before = time.monotonic(), os.times()
    output = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, check=True).stdout
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return output.decode(errors="replace"), time.monotonic() - started, cpu


def report(label: str, runs: list[tuple[str, float, float]]) -> None:
    _, seconds, cpu = zip(*runs, strict=True)
    worst = f"; at worst {max(seconds):.2f} s, {max(cpu):.2f} CPU s" if len(runs) > 1 else ""
    print(f"  {label:18} {statistics.median(seconds):6.2f} s, {statistics.median(cpu):.2f} CPU s{worst}")


def measure(origin: Path, folder: Path, options: argparse.Namespace) -> None:
    clone, lore = folder / "clone", (LORE, "--home", folder / "home", "-J")
    run("git", "clone", "-q", origin, clone)
    extract = (*lore, "decisions", "extract", clone, "--out", folder / "out")
    report("first extract", [run(*extract)])
    report("nothing changed", [run(*extract)])
    message = "Keep one writer\n\nWe chose this because the format cannot take two."
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    run("git", *identity, "commit", "-q", "--allow-empty", "-m", message, cwd=clone)
    report("one new commit", [run(*extract)])
    run("git", "reset", "-q", "--hard", "HEAD~", cwd=clone)
    if options.tracker:
        run(*lore, "source", "add", "tracker", options.tracker, "--name", options.project)
        run(*lore, "source", "add", "git", clone, "--project", options.project)
        run(*lore, "run")
    run(*extract)

    graph = json.loads((folder / "out" / "decision-graph.json").read_bytes())
    decisions = {decision["id"]: decision for decision in graph["decisions"]}
    print(f"  {graph['summary']['commits']:,} commits:", dict(Counter(d["kind"] for d in decisions.values())))
    for edge in graph["edges"]:
        later, earlier = decisions[edge["from"]], decisions[edge["to"]]
        if edge["relation"] == "supersedes" and earlier["kind"] == "doc":
            print(f"    {later['source']} {'partly ' * edge['partial']}supersedes {earlier['source']}")

    generator = random.Random(options.seed)
    governed = {path for decision in decisions.values() for path in decision["affects"]["files"]}
    files = sorted(path for path in governed if (clone / path).is_file())
    sizes = {path: count for path in files if (count := (clone / path).read_bytes().count(b"\n"))}
    paths = generator.sample(list(sizes), min(len(sizes), QUESTIONS))
    lines = [f"{path}:{generator.randint(1, sizes[path])}" for path in paths]
    for label, targets in [("why FILE", paths), ("why FILE:LINE", lines), ("why WORDS", ["default limit"])]:
        if targets:
            report(label, [run(*lore, "why", target, cwd=clone) for target in targets])
    if options.peer:
        # Without these settings, repowise would change the user's hooks and editors and send telemetry.
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "DO_NOT_TRACK": "1",
            "REPOWISE_TELEMETRY_DISABLED": "1",
        }
        flags = ("--no-prose", "--no-hook", "--no-editor-setup", "--yes")
        report("peer: index", [run(options.peer, "init", *flags, cwd=clone, env=environment)])
        report("peer: list", [run(options.peer, "decision", "list", cwd=clone, env=environment)])

    extracted = [d for d in decisions.values() if d["kind"] in ("commit", "pr", "discussion")]
    for decision in generator.sample(extracted, min(len(extracted), options.sample)):
        print(f"{decision['source'][:40]}  {decision['title']}")
        print(f"    {decision['context'] or decision['choice']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--tracker", type=Path)
    parser.add_argument("--project", default="tracker")
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    for origin in options.repositories:
        print(origin)
        with tempfile.TemporaryDirectory() as folder:
            measure(origin, Path(folder), options)


if __name__ == "__main__":
    main()

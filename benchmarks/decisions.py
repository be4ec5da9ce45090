"""Times `lore decisions extract` and `lore why` on repositories, and lists which ADRs supersede which.

    python benchmarks/decisions.py REPO... [--tracker EXPORT --project NAME] [--peer COMMAND]
    python benchmarks/decisions.py REPO --commits 3000 30000

Each repository is cloned and read in a new home. `--peer` is the path of `repowise`, which is then timed
without a model. The published figures are for bitcoin-core/secp256k1, alphagov/govuk-puppet,
npryce/adr-tools, adr/madr, thomvaill/log4brains and alphagov/govuk-aws.

`--commits` makes a history of each size by repeating the repository's own under new wording, and times
`lore run` after one more commit.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lore_pipelines.decisions.git.history import Commit, read_commits
from lore_pipelines.decisions.git.repository import Repository

LORE = Path(sys.executable).with_name("lore")
QUESTIONS = 10
IDENTITY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
NEW_COMMITS = {
    "ordinary commit": "Tidy part {}\n\nThe lines are in alphabetical order.",
    "with a decision": "Keep {} writers instead of a pool\n\nWe chose this because a pool cannot keep order.",
}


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
    run("git", *IDENTITY, "commit", "-q", "--allow-empty", "-m", message, cwd=clone)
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


def repeat_history(commits: list[Commit], size: int) -> Iterator[str]:
    """Yields the input of `git fast-import` for `size` commits with these messages, merges and paths."""
    places = {commit.sha: place for place, commit in enumerate(commits)}
    for number in range(size):
        lap, place = divmod(number, len(commits))
        commit, first = commits[place], number - place + 1
        # Each lap has its own subjects and pull requests, or its commits would count as cherry-picks.
        message = re.sub('"?$', rf" in part {lap}\g<0>", commit.message, count=1, flags=re.M)
        message = re.sub(r"#(?=\d)", f"#{lap}000" if lap else "#", message)
        parents = [first + places[sha] for sha in commit.parents] or ([number] if number else [])
        yield f"commit refs/heads/main\nmark :{number + 1}"
        yield f"committer {commit.author} <> {1_300_000_000 + number * 10_000} +0000"
        yield f"data {len(message.encode())}\n{message}"
        yield from (f"{'merge' if later else 'from'} :{mark}" for later, mark in enumerate(parents))
        # A merge repeats its branch's last change, as fast-import takes only the first parent's files.
        for change in commit.changes or (commits[places[commit.parents[-1]]].changes if parents[1:] else ()):
            yield f"M 100644 inline {change.path}\ndata 9\n{number:8}\n"


def make_history(origin: Path, clone: Path, size: int) -> None:
    shas = run("git", "rev-list", "--date-order", "--reverse", "HEAD", cwd=origin)[0].split()
    commits = list(read_commits(Repository.open(origin), shas))
    run("git", "init", "-q", "-b", "main", clone)
    stream = "\n".join([*repeat_history(commits, size), ""]).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=clone, input=stream, check=True)
    run("git", "reset", "-q", "--hard", cwd=clone)


def measure_growth(origin: Path, folder: Path, size: int) -> None:
    clone, lore = folder / "clone", (LORE, "--home", folder / "home", "-J")
    make_history(origin, clone, size)
    run(*lore, "source", "add", "git", clone)
    print(f"  {size:,} commits")
    report("first run", [run(*lore, "run")])
    for label, message in NEW_COMMITS.items():
        runs = []
        for number in range(2, 5):
            (clone / "README.md").write_text(f"{label} {number}\n")
            run("git", "add", "README.md", cwd=clone)
            run("git", *IDENTITY, "commit", "-q", "-m", message.format(number), cwd=clone)
            runs.append(run(*lore, "run"))
        report(label, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--tracker", type=Path)
    parser.add_argument("--project", default="tracker")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--commits", type=int, nargs="+", default=[])
    options = parser.parse_args()
    for origin in options.repositories:
        print(origin)
        with tempfile.TemporaryDirectory() as folder:
            for size in options.commits:
                measure_growth(origin, Path(folder) / str(size), size)
            if not options.commits:
                measure(origin, Path(folder), options)


if __name__ == "__main__":
    main()

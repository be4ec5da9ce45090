"""Scores `lore why FILE:LINE` against known origins, beside `git blame` and `git log -L`, and times them.

    python benchmarks/why.py benchmarks/labels/lines-work.jsonl CLONES [--home DIR] [--misses]

CLONES is a folder with a full clone of each project, named like the project's last part, and checked out at
the labels' `head`. The labels are model-labelled: one JSON object a line, with `project`, `head`, `path`,
`line`, the acceptable commits as `origin`, and a `kind`. Lore's rules were tuned on `lines-work.jsonl`, and
not on `lines-aside.jsonl`. A `--home` is kept, so that a second run need not read the repositories again.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

LORE = Path(sys.executable).with_name("lore")
METHODS = ("origin", "history has it", "git blame", "log -L oldest", "log -L newest", "log -L has it")


def run(*command: object, cwd: Path) -> tuple[str, float, float]:
    """Runs a command, and returns its output, the elapsed seconds and the CPU seconds."""
    started, before = time.monotonic(), os.times()
    output = subprocess.run(list(map(str, command)), cwd=cwd, stdout=subprocess.PIPE, check=True).stdout
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return output.decode(errors="replace"), time.monotonic() - started, cpu


def prepare(clone: Path, head: str, home: Path) -> None:
    if not clone.is_dir() or run("git", "rev-parse", "HEAD", cwd=clone)[0].strip() != head:
        sys.exit(f"{clone} must be a clone that is checked out at {head}")
    if not (out := home / "reports" / clone.name).exists():
        run(LORE, "--home", home, "-J", "decisions", "extract", "--out", out, cwd=clone)


def ask(clone: Path, path: str, line: int, home: Path) -> tuple[dict[str, list[str]], dict[str, list[float]]]:
    """Returns each method's commits, and the times of Lore and of `git log -L`."""
    answer, *lore_times = run(LORE, "--home", home, "-J", "why", f"{path}:{line}", cwd=clone)
    log, *log_times = run("git", "log", "--no-patch", "--format=%H", f"-L{line},{line}:{path}", cwd=clone)
    blame = run("git", "blame", "--porcelain", f"-L{line},{line}", "--", path, cwd=clone)[0]
    why, logged = json.loads(answer)["data"], log.split()
    origin = [why["origin"]["sha"]] if why["origin"] else []
    history = [commit["sha"] for commit in why["history"]]
    answers = [origin, history, blame.split()[:1], logged[-1:], logged[:1], logged]
    return dict(zip(METHODS, answers, strict=True)), {"lore why": lore_times, "git log -L": log_times}


def measure(options: argparse.Namespace, home: Path) -> None:
    labels = [json.loads(line) for line in options.labels.read_text(encoding="utf-8").splitlines()]
    clones = {each["project"]: options.clones / each["project"].rpartition("/")[2] for each in labels}
    for project, head in dict.fromkeys((each["project"], each["head"]) for each in labels):
        prepare(clones[project], head, home)
    scores: dict[str, Counter[str]] = defaultdict(Counter)
    times = defaultdict(list)
    for label in labels:
        answers, taken = ask(clones[label["project"]], label["path"], label["line"], home)
        right = [method for method, shas in answers.items() if set(shas) & set(label["origin"])]
        for group in ("all", f"project {label['project']}", f"kind {label['kind']}"):
            scores[group].update(["lines", *right])
        for command, pair in taken.items():
            times[command].append(pair)
        if options.misses and "origin" not in right:
            print(f"missed {label['project']} {label['path']}:{label['line']}: {answers['origin']}")
    print(f"{'':32}", *(f"{name:>14}" for name in ("lines", *METHODS)))
    for group, counts in sorted(scores.items()):
        print(f"{group:32}", *(f"{counts[name]:14}" for name in ("lines", *METHODS)))
    for command, pairs in times.items():
        seconds, cpu = zip(*pairs, strict=True)
        print(
            f"{command:12} median {statistics.median(seconds):.2f} s, {statistics.median(cpu):.2f} CPU s; "
            f"at worst {max(seconds):.2f} s, {max(cpu):.2f} CPU s; "
            f"{sum(each >= 1 for each in seconds)} took 1 s or more, {sum(each >= 1 for each in cpu)} of CPU"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--misses", action="store_true", help="List the lines whose origin is wrong.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options, (options.home or Path(folder)).absolute())


if __name__ == "__main__":
    main()

"""Measures `lore check` on real repositories, beside a check that goes by file.

    python benchmarks/check.py REPOSITORY... [--commits 40] [--breaks 30]

Ordinary commits are the newest ones on the first-parent line, each checked against the graph of the
commit before it. A break changes or deletes one line that `git blame` gives to a decision in force,
outside the tests.
"""

import argparse
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

from lore_pipelines.decisions.check.changes import Change, read_diff
from lore_pipelines.decisions.check.queries import check_change
from lore_pipelines.decisions.filters import Scope
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.home import Home
from lore_pipelines.pipeline.extract import extract_decisions

CODE = re.compile(
    r"(?!.*(?:test|bench|example|docs?/)).*\.(?:py|rs|c|h|go|js|ts|java|rb)$|(?:draft|rfc)[^/]*\.md$"
)
COMMENT = re.compile(r"\s*(?:#(?!\w)|//|/?\*|\"\"\")")
STATEMENT = re.compile(r"\w.*(?:=|\w\(|MUST|SHOULD|<\d)|\b(?:if|return)\b.*\w")
MUTATIONS = [
    (r"\b\d+\b", lambda found: str(int(found[0]) * 2 + 1)),
    (r"\b[Tt]rue\b", lambda found: "False"),
    (r"\b[Ff]alse\b", lambda found: "True"),
    (r"==", lambda found: "!="),
    (r"\bif ", lambda found: "if !"),
    (r"\bMUST\b", lambda found: "MAY"),
]


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def extract(home, clone):
    extract_decisions(home, str(clone), Scope(), home.root / "out")
    return open_graph(home, str(clone))


def check_commits(home, clone, count, totals, show):
    for sha in reversed(git(clone, "rev-list", "--first-parent", f"-{count}", "HEAD").split()):
        git(clone, "checkout", "-q", f"{sha}^")
        graph = extract(home, clone)
        started = time.perf_counter()
        change = read_diff(graph.repository, f"{sha}^..{sha}")
        check = check_change(graph, change, 60)
        totals["seconds"].append(time.perf_counter() - started)
        totals["ordinary commits fail"].append(bool(check.decisions))
        totals["  by file"].append(bool(check_change(graph, Change("", change.paths), 60).decisions))
        for decision in check.decisions if show else ():
            print(" ", git(clone, "log", "-1", "--format=%h %s", sha).strip()[:70], "|", decision.title[:50])
            print("     ", len(check.lines[decision.id]), check.lines[decision.id][0])
    git(clone, "checkout", "-q", sha)


def list_blamed(clone, decision, blames):
    """Returns the statements that git gives to a decision's commits, which Lore's anchors have no part in."""
    touched = {
        path
        for sha in decision.commits
        for path in git(clone, "show", "--format=", "--name-only", sha).split()
    }
    paths = sorted(
        path for path in {*touched, *decision.affects.files} if CODE.match(path) and (clone / path).is_file()
    )
    for path in paths:
        if path not in blames:
            blames[path] = re.findall(
                r"^(\w{40}) \d+ (\d+).*\n(?:[^\t].*\n)*\t(.*)",
                git(clone, "blame", "-w", "-M", "-p", path),
                re.M,
            )
        for sha, number, text in blames[path]:
            if sha in decision.commits and STATEMENT.search(text) and not COMMENT.match(text):
                yield path, int(number)


def break_line(line):
    changed = (re.sub(pattern, new, line, count=1) for pattern, new in MUTATIONS)
    return next((each for each in changed if each != line), "")


def check_edit(graph, path, number, edit):
    file = graph.folder / path
    original = file.read_bytes()
    lines = original.decode().split("\n")
    lines[number - 1] = edit(lines[number - 1])
    file.write_bytes("\n".join(lines).encode())
    check = check_change(graph, read_diff(graph.repository, None), 60)
    file.write_bytes(original)
    return {decision.id for decision in check.decisions}


def check_breaks(home, clone, count, totals, show):
    graph, chance, blames = extract(home, clone), random.Random(0), {}
    decisions = [d for d in graph.list_decisions() if d.is_mined and d.is_in_force and d.confidence >= 60]
    chance.shuffle(decisions)
    blamed = ((decision, list(list_blamed(clone, decision, blames))) for decision in decisions)
    for decision, lines in islice(((decision, lines) for decision, lines in blamed if lines), count):
        path, number = chance.choice(lines)
        is_caught = decision.id in check_edit(graph, path, number, break_line)
        totals["breaks are caught"].append(is_caught)
        remark = {".py": "# A remark", ".rb": "# A remark", ".md": "<!-- A remark -->"}.get(
            Path(path).suffix, "/* A remark */"
        )
        totals["comments fail"].append(
            bool(check_edit(graph, path, number, lambda line, r=remark: f"{r}\n{line}"))
        )
        if show and not is_caught:
            text = (clone / path).read_text().split("\n")[number - 1].strip()
            print(f"  missed {decision.commits[-1][:7]} {decision.title[:50]} | {path}:{number} {text}")


def report(name, totals):
    print(f"{name}: median check {statistics.median(totals['seconds'] or [0]):.2f} s")
    for label, results in totals.items():
        if label != "seconds":
            print(f"  {label}: {sum(results)} of {len(results)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--breaks", type=int, default=30)
    parser.add_argument("--show", action="store_true", help="List the failed commits and the missed breaks.")
    options = parser.parse_args()
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            clone, home, totals = (
                Path(folder, "clone").resolve(),
                Home.open(Path(folder, "home")),
                defaultdict(list),
            )
            git(folder, "clone", "-q", repository.resolve(), clone)
            if options.commits:
                check_commits(home, clone, options.commits, totals, options.show)
            check_breaks(home, clone, options.breaks, totals, options.show)
            report(repository.name, totals)


if __name__ == "__main__":
    main()

"""Draws random decisions from graphs for judging, and scores the verdicts.

    python benchmarks/decision_sample.py draw decision-graph.json... [--count 50] [--seed 0] > verdicts.csv
    python benchmarks/decision_sample.py score verdicts.csv

Read each row's source in the repository or its tracker, and fill in two columns. `worth` is `yes` if a
newcomer should know the decision, and otherwise `no`. `reason` is `right` or `wrong`, and is already `none`
where the graph gives no reason. A decision is good if it is worth knowing and its reason is not wrong.
"""

import argparse
import csv
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

COLUMNS = ["worth", "reason", "graph", "id", "kind", "source", "title", "context", "alternatives", "costs"]
VERDICTS = {"worth": ("yes", "no"), "reason": ("right", "wrong", "none")}


def draw(paths: list[Path], count: int, seed: int) -> None:
    rows = []
    for path in paths:
        for decision in sorted(json.loads(path.read_bytes())["decisions"], key=lambda each: each["id"]):
            row = {column: decision.get(column, "") for column in COLUMNS}
            row["graph"], row["reason"] = path, "" if decision["context"] else "none"
            row["alternatives"] = "; ".join(each["option"] for each in decision["alternatives"])
            row["costs"] = "; ".join(each["cost"] or "" for each in decision["trade_offs"])
            rows.append(row)
    writer = csv.DictWriter(sys.stdout, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(random.Random(seed).sample(rows, min(count, len(rows))))
    print(f"Drew {min(count, len(rows))} of {len(rows)} decisions.", file=sys.stderr)


def score(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    by_kind = defaultdict(list)
    for number, row in enumerate(rows, 2):
        for column, allowed in VERDICTS.items():
            if row.get(column) not in allowed:
                sys.exit(f"{path} row {number}: {column} must be {' or '.join(allowed)}")
        by_kind[row["kind"]].append(row)
    print(f"{'':12}judged  worth  right  wrong   good")
    for kind, judged in [*sorted(by_kind.items()), ("all", rows)]:
        reasons = [row["reason"] for row in judged if row["worth"] == "yes"]
        right, wrong = reasons.count("right"), reasons.count("wrong")
        print(f"{kind:12}{len(judged):6}{len(reasons):7}{right:7}{wrong:7}{len(reasons) - wrong:7}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    drawing = commands.add_parser("draw")
    drawing.add_argument("graphs", nargs="+", type=Path)
    drawing.add_argument("--count", type=int, default=50)
    drawing.add_argument("--seed", type=int, default=0)
    commands.add_parser("score").add_argument("verdicts", type=Path)
    options = parser.parse_args()
    if options.command == "draw":
        draw(options.graphs, options.count, options.seed)
    else:
        score(options.verdicts)

"""Scores the `ending` of `lore explain` on closed issues whose endings were written down beforehand.

    python benchmarks/endings.py HOME [HOME …] [--misses]

Each HOME has a tracker that benchmarks/endings.jsonl names, and has been synced. With the project's
repository as a second source, Lore also finds the commits that the tracker's export leaves out. The labels
are model-labelled. An ending is right if it has the labelled kind, and the labelled request, commit,
original or comment. The peer is the rule that a tracker's page suggests: the last linked request that
says it closes the issue, or else the last comment.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from lore_pipelines.discourse.queries.briefing import build_briefing
from lore_pipelines.home import Home
from lore_pipelines.tracker.cards import format_time
from lore_pipelines.tracker.lookup import read_threads
from lore_pipelines.tracker.queries import find_entity, list_projects

LABELS = Path(__file__).with_suffix(".jsonl")
CLAIMS = ("closed_by", "addressed_by", "fix_proposed_in")


def is_right(label: dict[str, Any], how: str, item_id: str | None, noted_at: str | None) -> bool:
    def matches(answer: dict[str, Any]) -> bool:
        if answer["how"] != how:
            return False
        if how == "comment":
            return bool(answer["note_at"] == noted_at)
        if how == "commit":
            return bool(item_id and answer["item"].startswith(item_id))
        return not answer["item"] or (item_id or "").endswith((f"#{answer['item']}", f"!{answer['item']}"))

    return any(map(matches, [label, *label["also_right"]]))


def score_project(home: Home, project: str, labels: list[dict[str, Any]], *, show_misses: bool) -> None:
    threads = {each.id: each for each in read_threads(home, project)}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label in labels:
        briefing = build_briefing(home, find_entity(home, "issue", label["iid"], project))
        ending, notes = briefing.ending, threads[briefing.entity.id].notes[1:]
        assert ending, f"{briefing.entity.id} is open in this export"
        times = {note.id: format_time(note.created_at) for note in notes}
        right = is_right(label, ending.how, ending.item_id, times.get(ending.note_id or ""))
        claim = max((e for e in briefing.related if e.relation in CLAIMS), key=lambda e: e.iid, default=None)
        how = "merged" if claim else "comment" if notes else "closed"
        peer = is_right(label, how, claim.id if claim else None, times[notes[-1].id] if notes else None)
        for name in ("all", label["how"]):
            counts[name].update(issues=1, right=right, peer=peer)
        if show_misses and not right:
            print(f"  {briefing.entity.id} is {label['how']} {label['item'] or label['note_at']}: {ending}")
    for name, count in counts.items():
        print(f"{project}, {name}: {count['right']} of {count['issues']} right; the peer {count['peer']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path, nargs="+")
    parser.add_argument("--labels", type=Path, default=LABELS)
    parser.add_argument("--misses", action="store_true", help="Print each ending that is wrong.")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.labels.read_text(encoding="utf-8").splitlines()]
    for each in map(Home, options.homes):
        for name in list_projects(each):
            score_project(
                each, name, [row for row in rows if row["project"] == name], show_misses=options.misses
            )

"""Scores `lore ask` beside plain BM25, and beside BM25 mixed with the sentence encoder.

    python benchmarks/ask.py judged FOLDER [--keep FOLDER] [--only aeslc|cmrc|qmsum]
    python benchmarks/ask.py questions HOME benchmarks/questions/NAME.jsonl

`judged` takes the folder with `aeslc-dev`, `cmrc2018-dev.json` and `qmsum-val.jsonl`, and gives nDCG at 10.
`questions` takes a home in which the project has been read by `lore run`, and counts hits in the top three.
"""

import argparse
import json
import math
import re
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lore_pipelines.ask.encoding import encode_month
from lore_pipelines.ask.evaluation import Question
from lore_pipelines.ask.findings import Fit
from lore_pipelines.ask.queries import find_passages
from lore_pipelines.catalog.ask_evaluation import score_questions
from lore_pipelines.catalog.question_files import read_questions
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_encoder, find_passage_encoders
from lore_pipelines.months import UNDATED
from lore_pipelines.search.indexer import update_index
from lore_pipelines.search.queries import Filters
from lore_pipelines.search.section import Entry, IndexSection
from lore_pipelines.search.shards import TOKENIZER
from lore_pipelines.search.terms import CJK

TURNS = 10
"""How many turns of a meeting make one record."""


def read_aeslc(folder: Path) -> tuple[list[Entry], list[Question]]:
    """A mail's body is the record, and each subject line that a person wrote for it is a question."""
    entries, questions = [], []
    for path in sorted((folder / "aeslc-dev").iterdir()):
        body, _, rest = path.read_text(encoding="utf-8", errors="replace").partition("@subject")
        entries.append(Entry("mail", path.name, "", body.strip()))
        lines = (line.strip() for line in re.split(r"@ann\d", rest)[1:])
        questions += [Question(line, frozenset([path.name])) for line in lines if re.search(r"[^\W_]", line)]
    return entries, questions


def read_cmrc(folder: Path) -> tuple[list[Entry], list[Question]]:
    articles = json.loads((folder / "cmrc2018-dev.json").read_bytes())["data"]
    passages = [passage for article in articles for passage in article["paragraphs"]]
    questions = [Question(qa["question"], frozenset([each["id"]])) for each in passages for qa in each["qas"]]
    return [Entry("mail", each["id"], "", each["context"]) for each in passages], questions


def read_qmsum(folder: Path) -> tuple[list[Entry], list[Question]]:
    """A question is put to its own meeting, and a record is right if it has one of the marked turns."""
    entries, questions = [], []
    for number, line in enumerate((folder / "qmsum-val.jsonl").read_text(encoding="utf-8").splitlines()):
        meeting, name = json.loads(line), f"meeting-{number}"
        turns = [f"{turn['speaker']}: {turn['content']}" for turn in meeting["meeting_transcripts"]]
        for start in range(0, len(turns), TURNS):
            text = "\n".join(turns[start : start + TURNS])
            entries.append(Entry("note", f"{name}/{start // TURNS}", "", text, project=name))
        for each in meeting["specific_query_list"]:
            marked = (
                turn
                for first, last in each["relevant_text_span"]
                for turn in range(int(first), int(last) + 1)
            )
            ids = frozenset(f"{name}/{turn // TURNS}" for turn in marked)
            questions.append(Question(each["query"], ids, project=name))
    return entries, questions


class Bm25:
    """BM25 over any word: English stems, and Chinese characters and their pairs."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.size, self.connection = len(texts), sqlite3.connect(":memory:")
        self.connection.execute(f"CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = '{TOKENIZER}')")
        rows = enumerate(" ".join(self.split(text)) for text in texts)
        self.connection.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)

    @staticmethod
    def split(text: str) -> list[str]:
        return re.findall(rf"[{CJK}]|[^\W_{CJK}]+", text) + re.findall(rf"(?=([{CJK}]{{2}}))", text)

    def score(self, question: str) -> np.ndarray:
        scores, match = (
            np.zeros(self.size),
            " OR ".join(f'"{word}"' for word in dict.fromkeys(self.split(question))),
        )
        for row, cost in self.connection.execute("SELECT rowid, bm25(texts) FROM texts(?)", [match]):
            scores[row] = -cost
        return scores


def compute_ndcg(ids: Sequence[str], expected: frozenset[str]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    return sum(gain for gain, id in zip(gains, ids, strict=False) if id in expected) / sum(
        gains[: len(expected)]
    )


def score_judged(home: Home, entries: list[Entry], questions: list[Question]) -> dict[str, float]:
    update_index(home, [IndexSection("judged", (), lambda _: {"all": "1"}, lambda *_: entries)])
    encode_month(home, find_passage_encoders(home), UNDATED)
    texts, encoder = [entry.text for entry in entries], find_encoder(home)
    bm25, vectors = Bm25(texts), encoder.encode(texts)
    projects, results = np.array([entry.project for entry in entries]), defaultdict(list)
    for question, vector in zip(questions, encoder.encode([each.text for each in questions]), strict=True):
        own = np.flatnonzero(projects == question.project)
        words = bm25.score(question.text)[own]
        for name, scores in [
            ("BM25", words),
            ("mix", words / (words.max() or 1) + 1.5 * (vectors @ vector)[own]),
        ]:
            ids = [entries[own[place]].id for place in np.argsort(-scores)[:10]]
            results[name].append(compute_ndcg(ids, question.expected))
        found = find_passages(home, question.text, Filters(project=question.project), 10)
        results["ask"].append(compute_ndcg([each.id for each in found.passages], question.expected))
        results["nothing fits"].append(found.fit is Fit.NONE)
    return {name: round(statistics.mean(values), 3) for name, values in results.items()}


def score_written(home: Home, path: Path) -> None:
    with home.index.connect() as connection:
        records = connection.execute(
            "SELECT id, title || ' ' || group_concat(text, ' ') FROM entries"
            " JOIN chunks ON entry = entries.number JOIN chunk_texts ON chunk = chunks.number GROUP BY entry"
        ).fetchall()
    bm25, listed = Bm25([text for _, text in records]), read_questions(home, path)
    assert not listed.unknown_ids, listed.unknown_ids
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    styles = {row["question"]: row["style"] for row in rows}
    for style in ("direct", "paraphrase", "unanswerable"):
        questions = [each for each in listed.questions if styles[each.text] == style]
        scores = score_questions(home, questions)
        if style == "unanswerable":
            print(f"{style}: {len(questions)}, nothing fits {scores.unanswerable_nothing_fits.count}")
            continue
        plain = sum(
            any(records[place][0] in each.expected for place in np.argsort(-bm25.score(each.text))[:3])
            for each in questions
        )
        print(
            f"{style}: {len(questions)}, ask {scores.top_3.count} (leading {scores.top_3_leading.count},"
            f" nothing fits {scores.answerable_nothing_fits.count}),"
            f" BM25 {plain}, search {scores.search_top_3.count}"
        )


def main() -> None:
    readers = {"aeslc": read_aeslc, "cmrc": read_cmrc, "qmsum": read_qmsum}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["judged", "questions"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument(
        "--keep", type=Path, help="Make the homes here, so that a second run encodes nothing."
    )
    parser.add_argument("--only", choices=readers, action="append")
    options = parser.parse_args()
    if options.what == "questions":
        score_written(Home.open(options.folder), options.file)
        return
    with tempfile.TemporaryDirectory() as temporary:
        for name in options.only or readers:
            entries, questions = readers[name](options.folder)
            scores = score_judged(Home.open((options.keep or Path(temporary)) / name), entries, questions)
            print(f"{name}: {len(entries):,} records, {len(questions):,} questions, {scores}", flush=True)


if __name__ == "__main__":
    main()

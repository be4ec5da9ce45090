"""A small model stage for testing the runner: are invented remarks questions or statements?"""

import json
from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, Field

from lore_pipelines.hashes import hash_values
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.llm.task import InvalidAnswerError, Item, Solver, Task, answer_each
from lore_pipelines.stages.stage import Grain, Output
from lore_pipelines.storage.lake_table import Table

TWO_MONTHS = {"2026-01": {"a": "Is it done?", "b": "It is."}, "2026-02": {"c": "Shipped."}}


class Mood(StrEnum):
    QUESTION = "question"
    PLAIN_STATEMENT = "plain_statement"


class Verdict(BaseModel):
    mood: Mood
    confidence: float = Field(ge=0, le=1)
    quotations: tuple[str, ...] = Field(max_length=3)


@dataclass(frozen=True)
class Row:
    id: str
    mood: str
    model_id: str
    is_stale: bool


def solve(text):
    return Verdict(
        mood="question" if "?" in text else "plain_statement", confidence=0.9, quotations=[text[:8]]
    )


def refuse(*texts):
    def answer(text):
        if text in texts:
            raise InvalidAnswerError("refused")
        return solve(text)

    return answer


def verify(text, verdict):
    if not all(quotation in text for quotation in verdict.quotations):
        raise InvalidAnswerError("a quotation is not in the remark")
    return verdict


TASK = Task(
    name="discourse",
    version=1,
    answer_type=Verdict,
    instructions="Say whether the remark is a question, and quote from it.",
    render=lambda text: json.dumps({"remark": text}),
    verify=verify,
    solver=lambda _: Solver("question-mark", lambda: answer_each(solve)),
    max_output_tokens=200,
    label=lambda verdict: verdict.mood,
)
MOODS = Table("moods", Row)


def write_remarks(home, remarks):
    """Takes `{month: {id: text}}`, or a number of remarks for one month."""
    if isinstance(remarks, int):
        remarks = {"2026-01": {f"r{number}": f"Remark {number}." for number in range(remarks)}}
    (home.root / "remarks.json").write_text(json.dumps(remarks), encoding="utf-8")


def read_moods(home):
    return {row.id: row for row in home.lake.read_all(MOODS)}


def _read_remarks(home):
    return json.loads((home.root / "remarks.json").read_text(encoding="utf-8"))


def _list_items(home, month):
    """An ID such as `group/repo#4` gives the remark a project and an issue."""
    return [
        Item(name, hash_values(text), text, project if mark else None, ("issue", int(iid)) if mark else None)
        for name, text in _read_remarks(home)[month].items()
        for project, mark, iid in [name.partition("#")]
    ]


def _build(home, month, answered):
    rows = [
        Row(item.id, answer.value.mood, answer.model_id, answer.input_hash != item.input_hash)
        for item, answer in answered
    ]
    return Output({MOODS: rows})


STAGE = ModelStage(
    name="remark_moods",
    target="remarks",
    grain=Grain.MONTH,
    reads=(),
    tables=(MOODS,),
    task=TASK,
    fingerprint=lambda home: {month: hash_values(texts) for month, texts in _read_remarks(home).items()},
    list_items=_list_items,
    build=_build,
)

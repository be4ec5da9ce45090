"""The answer task's definition: its prompt, and the check of each sentence's quotation."""

import re
from pathlib import Path
from typing import NoReturn

from lore_pipelines.ask.findings import Passage
from lore_pipelines.ask.model.schema import Claim, Draft, Inquiry
from lore_pipelines.errors import ConfigError
from lore_pipelines.llm.task import InvalidAnswerError, Task
from lore_pipelines.serialization import to_json
from lore_pipelines.text.sentences import squash

HOW_TO_CHOOSE = (
    "Add --provider anthropic, bedrock or openai, or set enrichment.tasks.answer.provider in config.json. "
    "The question and its passages are then sent there."
)
_SHOWN = ("kind", "id", "title", "author", "date", "found_in", "place", "standing", "replaced_by")
_MOST_IN_STORY = 6
_SHORTEST_QUOTE_BYTES = 8
"""Two short words, or three Chinese characters. Less than that is found in any passage."""
_DROPPED = Claim(text="", passage=0, quote="")
"""Stands in for a sentence that failed, so that a stored answer keeps their number but not their words."""


def _render(inquiry: Inquiry) -> str:
    def describe(record: Passage) -> dict[str, object]:
        facts = {name: value for name in _SHOWN if (value := getattr(record, name))}
        return facts | {"text": squash(record.quote)}

    passages = [
        {"number": number, **describe(each), "story": list(map(describe, each.story[:_MOST_IN_STORY]))}
        for number, each in enumerate(inquiry.passages, 1)
    ]
    return to_json({"question": squash(inquiry.question), "passages": passages})


def find_evidence(inquiry: Inquiry, claim: Claim) -> tuple[Passage, str] | None:
    """Returns the record of the cited passage that has the quotation, and the words as they stand there."""
    letters = "".join(claim.quote.split()).strip("…")
    if not (letters and claim.text.strip() and 1 <= claim.passage <= len(inquiry.passages)):
        return None
    # White space is ignored, as a line may be wrapped in the middle of a Chinese word.
    pattern = re.compile(r"\s*".join(map(re.escape, letters)))
    is_long = len(letters.encode(errors="replace")) >= _SHORTEST_QUOTE_BYTES
    passage = inquiry.passages[claim.passage - 1]
    for record in (passage, *passage.story[:_MOST_IN_STORY]):
        for source in (record.quote, record.title):
            if found := pattern.search(source) if is_long else pattern.fullmatch(source.strip()):
                return record, found[0]
    return None


def _verify(inquiry: Inquiry, draft: Draft) -> Draft:
    if not draft.on_record:
        return Draft(on_record=False, sentences=())
    if not draft.sentences:
        raise InvalidAnswerError("the model says that the answer is on record, but wrote no sentence")
    checked = (claim if find_evidence(inquiry, claim) else _DROPPED for claim in draft.sentences)
    return Draft(on_record=True, sentences=tuple(checked))


def _refuse_local(_: object) -> NoReturn:
    raise ConfigError("--write needs a hosted model: the provider `local` cannot write", HOW_TO_CHOOSE)


ANSWER_TASK = Task(
    name="answer",
    version=1,
    answer_type=Draft,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=_verify,
    solver=_refuse_local,
    max_output_tokens=1536,
    label=lambda draft: "on_record" if draft.on_record else "not_on_record",
)

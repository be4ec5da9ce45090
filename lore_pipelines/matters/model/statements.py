"""Splits a message into sentences, leaving out its greetings and its signature."""

import re
from dataclasses import dataclass

from lore_pipelines.matters.model.cues import fold, has_cue
from lore_pipelines.text.sentences import split_sentences

_MAX_SENTENCES = 60
_SALUTATION = re.compile(
    r"\A\s*(?:(?i:dear|hi|hello|hey)(?: [A-Z][\w.]*| all| team){0,3}[,:!\n]|[A-Z][a-z]+,(?=\s*\n)"
    r"|[\u3400-\u9fff]{1,2}(?:工|总|经理)[，：,:])"
)
_SIGN_OFF = re.compile(
    r"\n *(?:(?:(?:best|kind|warm|with best|thanks (?:&|and)(?: best)?) )?regards|best(?: wishes)?|cheers"
    r"|(?:yours )?sincerely|br|(?:many )?thanks|顺[祝颂]商[祺安]|祝好|此致|谢谢)[,.!，。！]? *\r?\n"
    r"(?:[^\n?？。]{0,70}(?<![a-z]{3}\.)(?:\n|\Z)){1,8}\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    text: str
    opens_paragraph: bool = True


def trim_letter(text: str) -> str:
    """Removes the salutation and the signature, whose job title says who wrote but not what about."""
    return _SIGN_OFF.sub("", _SALUTATION.sub("", text).rstrip())


def split_statements(text: str) -> list[Statement]:
    return [
        Statement(sentence, index == 0)
        for paragraph in re.split(r"\n\s*\n", trim_letter(text))
        for index, sentence in enumerate(split_sentences(paragraph))
        if not has_cue("greeting", fold(sentence))
    ][:_MAX_SENTENCES]

"""The features for predicting which sentence of a message gives the reason for the change."""

import math
import re
from collections.abc import Sequence

from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import to_keywords
from lore_pipelines.decisions.parsers.prose import URL, Sentence, is_argued
from lore_pipelines.llm.linear import extract_word_features

_CUES = (
    "reason",
    "choice",
    "contrast",
    "cost",
    "stakes",
    "problem",
    "benefit",
    "before",
    "chatter",
    "upkeep",
    "purpose",
)
_VERBS = (
    "add|address|allow|apply|avoid|bump|chang|check|clarif|clean|convert|defin|delet|disabl|document|drop|enabl"
    "|fix|handl|implement|improv|includ|introduc|lint|mak|mention|merg|mov|refactor|remov|renam|replac|return"
    "|revert|rewrit|run|set|simplif|split|support|switch|test|tweak|updat|us"
)
_SHAPES = {
    "command": re.compile(rf"(?i)(?:also,? |instead,? |now )?(?:{_VERBS})(?:e?[sd]?|y|ie[sd]|ped|ing)\b"),
    "summary": re.compile(
        r"(?i)(?:(?:in|with) )?(?:this|the) (?:commit|pr|pull request|patch|change|diff|fix)\b"
        r"|(?:this|it|i|we)(?:'ve| have)? (?:also |now )?"
        r"(?:add|remov|chang|updat|mov|replac|introduc|implement)"
    ),
    "aside": re.compile(
        r"(?i)(?:also|additionally|finally|note|btw|while (?:at|here)|\(|(?:\w+ ){1,2}also)\W"
    ),
    "because": re.compile(
        r"(?i).*(?:\b(?:because|so that|in order to|reasons?|motivation|rationale)\b|因为|由于|为了|以便)"
    ),
    "concession": re.compile(
        r"(?i)\W*(?:but|although|though|if|even|ideally|hopefully|maybe|perhaps"
        r"|we (?:could|should|may|might))\b"
    ),
    "opinion": re.compile(r"(?i).*\bi(?:'d|'ll|'m| would| will| am| (?:also )?\w+ed)\b"),
    "outcome": re.compile(r"(?i).*\b(?:now|will be|instead of)\b(?<!right now)"),
    "lead-in": re.compile(r".*[:：]$"),
}


def _extract_wording_features(text: str) -> dict[str, float]:
    """Returns the features of a sentence's own words, wherever it stands."""
    cues, text = compile_group("cues"), URL.sub("URL", text)[:600]
    features = extract_word_features(text, norm=1.5)
    features |= {f"cue:{name}": 1.0 for name in _CUES if cues[name].search(text)}
    return features | {f"shape:{name}": 1.0 for name, shape in _SHAPES.items() if shape.match(text)}


def extract_reason_features(sentences: Sequence[Sentence]) -> list[dict[str, float]]:
    """Returns the features for predicting whether each sentence gives the reason for the whole change."""
    wordings = [_extract_wording_features(sentence.text) for sentence in sentences]
    title, rows, commands, prose = to_keywords(sentences[0].text), [], 0, 0
    total = sum(sentence.is_prose for sentence in sentences[1:])
    for sentence, wording in zip(sentences, wordings, strict=True):
        words, position = to_keywords(sentence.text), sentence.position
        features = wording | {
            "title": float(not position),
            "item": float(sentence.is_item),
            "argued": float(is_argued(sentence.text)),
            "first": float(position > 0 and not prose),
            "repeats the title": len(words & title) / max(len(words), 1) if position else 0,
            "shares the title's subject": float(bool(position and words & title)),
            "length": math.log1p(min(len(sentence.text.encode()), 240) / 40),
            "prose before": math.log1p(prose),
            "prose in all": math.log1p(total),
            # In a squashed commit, what follows another commit's subject explains that commit.
            "commands before": math.log1p(commands),
        }
        if position > 1:
            features |= {
                f"after {name}": 0.5 for name in wordings[position - 1] if name.startswith(("cue:", "shape:"))
            }
        rows.append(features)
        prose += bool(position and sentence.is_prose)
        commands += sentence.is_item and "shape:command" in wording and not words <= title
    return rows

"""Words pydantic's findings about a form or an address, for the person who filled it in."""

from collections.abc import Iterable, Mapping
from typing import Any

from lore_pipelines.errors import UsageError
from lore_pipelines.text.field_labels import LABELS
from lore_pipelines.text.reasons import CLAUSES, Reason, join, phrase
from lore_pipelines.text.sentences import shorten

_MOST_FINDINGS = 3
_LONGEST_VALUE = 60
_SECRET_FIELDS = ("password", "secret", "token")


def explain_fields(findings: Iterable[Mapping[str, Any]]) -> UsageError:
    listed = list(findings)[:_MOST_FINDINGS]
    if any(each["type"].startswith("date") for each in listed):
        advice = phrase("Choose a day that exists, and write its year with four digits.")
    elif any(each["type"] == "extra_forbidden" or each["loc"][:1] == ("path",) for each in listed):
        advice = phrase("Go back, reload the page and try again.")
    else:
        advice = phrase("Correct it and try again.")
    return UsageError(join(dict.fromkeys(map(_word_finding, listed)), CLAUSES), advice)


def _word_finding(finding: Mapping[str, Any]) -> Reason:
    """Names the field by its label if that is known. Otherwise the quoted value shows which one it is."""
    name = next((each for each in reversed(finding["loc"]) if isinstance(each, str)), "")
    given, is_secret = finding.get("input"), any(word in name for word in _SECRET_FIELDS)
    text = shorten(str(given), _LONGEST_VALUE) if isinstance(given, str | int) and not is_secret else "…"
    fault = _word_fault(finding["type"], text, finding.get("ctx", {}))
    return phrase("{field}: {fault}", field=LABELS[name], fault=fault) if name in LABELS else fault


def _word_fault(kind: str, text: str, limits: Mapping[str, Any]) -> Reason:
    if kind in ("missing", "string_too_short", "too_short") or not text:
        return phrase("A required field is empty")
    if kind.startswith("date"):
        return phrase("“{text}” is not a date", text=text)
    if kind.startswith(("int_", "float_")):
        return phrase("“{text}” is not a number", text=text)
    if kind.startswith("greater_than"):
        return phrase("{text} is too small", text=text)
    if kind.startswith("less_than"):
        return phrase("{text} is too large", text=text)
    if kind == "string_too_long":
        return phrase("“{text}” has more than {count} characters", text=text, count=limits["max_length"])
    if kind in ("enum", "literal_error", "bool_parsing"):
        return phrase("“{text}” is not one of the choices", text=text)
    if kind == "extra_forbidden":
        return phrase("The form has a field that Lore does not know")
    return phrase("“{text}” cannot be used here", text=text)

"""Adds a code and parameters beside each stored reason, and recognises the sentences that 0.1.0 stored.

No text and no digest changes, so routing finds every open item and decision as it left them.
"""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_FROZEN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_SLOT = re.compile(r"\{(\w+):(\w+)\}")
_JSON = sa.JSON(none_as_null=True)
_AGENTS_SETS = """
    SELECT change_sets.id FROM change_sets JOIN review_items ON review_items.id = review_item_id
    WHERE proposed_by IS NOT NULL
"""


def upgrade() -> None:
    connection = op.get_bind()
    # What a person or an agent wrote gets no code, even where it reads like one of Lore's sentences.
    notes = connection.execute(
        sa.text(
            "SELECT communication_id, note FROM classification_feedback UNION"
            f" SELECT communication_id, reason FROM proposed_changes WHERE change_set_id IN ({_AGENTS_SETS})"
        )
    )
    written = {(mail, " ".join(note.split())) for mail, note in notes}
    by_agents = set(connection.scalars(sa.text(_AGENTS_SETS)))

    def is_note(link: sa.Row[Any]) -> bool:
        return (link.communication_id, link.rationale) in written

    def is_by_agent(change: sa.Row[Any]) -> bool:
        return change.change_set_id in by_agents

    _add_codes("matter_links", "rationale", ["communication_id", "matter_code"], skip=is_note)
    _add_codes("proposed_changes", "reason", ["change_set_id", "number"], skip=is_by_agent)
    _add_codes("intake_items", "reason", ["id"])
    _add_codes("classification_decisions", "rationale", ["id"])
    _add_codes("matter_events", "description", ["id"], group="timeline")
    _add_factor_codes()


def _add_codes(
    name: str,
    column: str,
    keys: list[str],
    group: str = "routing",
    skip: Callable[[sa.Row[Any]], bool] = lambda _: False,
) -> None:
    """Adds a column of codes to a table, and fills it where `column` holds sentences of the TOML `group`."""
    coded = f"coded_{column}"
    op.add_column(name, sa.Column(coded, _JSON))
    table = sa.table(name, *map(sa.column, [column, *keys]), sa.column(coded, _JSON))
    updates = [
        {coded: found, **{f"key_{key}": getattr(row, key) for key in keys}}
        for row in op.get_bind().execute(sa.select(table)).all()
        if not skip(row) and (found := _recognise(getattr(row, column), group))
    ]
    if updates:
        is_row = (table.c[key] == sa.bindparam(f"key_{key}") for key in keys)
        op.get_bind().execute(sa.update(table).where(*is_row), updates)


def _add_factor_codes() -> None:
    """Adds codes to the copies of corrected decisions, which are shown once a decision's source is gone."""
    table = sa.table(
        "decision_corrections", sa.column("repository"), sa.column("decision_id"), sa.column("seen", _JSON)
    )
    for repository, id, seen in op.get_bind().execute(sa.select(table)).all():
        seen["confidence_factors"] = [
            {"text": text, **found} if (found := _recognise(text, "weighted")) else text
            for text in seen["confidence_factors"]
        ]
        is_row = (table.c.repository == repository) & (table.c.decision_id == id)
        op.get_bind().execute(sa.update(table).where(is_row).values(seen=seen))


@cache
def _compile(group: str) -> list[tuple[str, dict[str, str], re.Pattern[str]]]:
    """Returns each sentence's code, parameter kinds and pattern. The `sequel` group takes later sentences."""
    compiled = []
    for code, sentence in _FROZEN[group].items():
        parts = _SLOT.split(sentence)
        kinds = dict(zip(parts[1::3], parts[2::3], strict=True))
        slots = [f"(?P<{name}>{_FROZEN['slots'][kind]})" for name, kind in kinds.items()]
        pattern = "".join(
            re.escape(words) + slot for words, slot in zip(parts[::3], [*slots, ""], strict=True)
        )
        if separator := _FROZEN["sequels"].get(group):
            pattern += f"(?:{re.escape(separator)}(?P<sequel>.+))?"
        compiled.append((code, kinds, re.compile(pattern, re.DOTALL)))
    return compiled


@cache
def _recognise(text: str, group: str) -> dict[str, Any] | None:
    """Returns the code and parameters of a text, or None unless every sentence in it is one of Lore's."""
    parts: list[object] = []
    while text:
        for code, kinds, pattern in _compile(group):
            if found := pattern.fullmatch(text):
                parameters = {name: _parse(found[name], kind) for name, kind in kinds.items()}
                parts.append({"code": code, "parameters": parameters})
                text = found.groupdict().get("sequel") or ""
                break
        else:
            return None
    return _join(parts, _FROZEN["sequels"].get(group, "")) if parts else None


def _parse(value: str, kind: str) -> object:
    match kind:
        case "day":
            return {"day": value}
        case "integer":
            return int(value)
        case "decimal":
            return float(value)
        case "term":
            return {"term": _FROZEN["terms"].get(value, value.replace(" ", "_")), "words": value}
        case "matters":
            separator = " or " if " or " in value else " and "
            return _join(value.split(separator), separator)
        case "evidence" | "factor":
            return _recognise(value, kind) or value
    return value


def _join(parts: Sequence[object], separator: str) -> Any:
    """Nests a list in pairs, as `text.reasons.join` does."""
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    halves = {"first": _join(parts[:middle], separator), "second": _join(parts[middle:], separator)}
    return {"code": _FROZEN["lists"][separator], "parameters": halves}

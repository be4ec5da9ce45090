"""Anthropic's Messages format, which Bedrock uses too, and which form of it each Claude model accepts."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel

from lore_pipelines.llm.backend import Fault, FaultKind, Usage
from lore_pipelines.llm.backends import faults
from lore_pipelines.llm.backends.hosted import Completion, Prompt, load_json

THINKING_TOKENS = 4096
"""Added to a task's limit for a model that may think, because thinking counts toward `max_tokens`."""

_FINISHED = ("end_turn", "stop_sequence", "tool_use")
_REASONS = {"max_tokens": faults.TRUNCATED, "refusal": faults.REFUSED}
_NAME = re.compile(r"claude-(?:([a-z]+)-)?v?(\d+)(?:-(\d)\b)?")
_THINKING: dict[str, dict[str, Any]] = {
    "disabled": {"thinking": {"type": "disabled"}},
    "between_tools": {"thinking": {"type": "between_tools"}},
    "low": {"output_config": {"effort": "low"}},
    "default": {},
}


def parse_model_id(model_id: str) -> tuple[str | None, tuple[int, int]] | None:
    """Returns a model's family, such as `haiku`, and its version. None for an ID that does not name it."""
    found = _NAME.search(model_id)
    return (found[1], (int(found[2]), int(found[3] or 0))) if found else None


@dataclass(frozen=True)
class Dialect:
    thinking: Literal["disabled", "between_tools", "low", "default"]
    """How the model is asked to think as little as it can."""
    forces_tool: bool = True

    def adapt(self, fault: Fault) -> "Dialect | None":
        """Returns the form to try next, if the fault is a refusal of this one."""
        reason = fault.reason.lower() if fault.kind is FaultKind.REJECTED else ""
        if self.forces_tool and re.search(r"tool.choice|forced? tool", reason):
            return replace(self, forces_tool=False)
        if self.thinking == "disabled" and "between_tools" in reason:
            return replace(self, thinking="between_tools")
        if self.thinking in ("disabled", "between_tools") and "thinking" in reason:
            return replace(self, thinking="low")
        if self.thinking == "low" and re.search(r"effort|output_config|extra inputs", reason):
            return replace(self, thinking="default")
        return None


def _is_known_to_obey(model_id: str) -> bool:
    """Returns whether the model is known to accept both disabled thinking and a forced tool."""
    family, version = parse_model_id(model_id) or ("", (0, 0))
    return family in (None, "haiku", "sonnet", "opus") and version <= (5, 5 if family == "haiku" else 0)


def may_think(model_id: str, *, disable_thinking: bool) -> bool:
    return not (disable_thinking and _is_known_to_obey(model_id))


def choose_dialect(model_id: str, *, disable_thinking: bool) -> Dialect:
    """Returns the form to try first. A wrong guess costs a refused request, which is not billed."""
    family, version = parse_model_id(model_id) or ("", (0, 0))
    is_strict = family in ("sonnet", "opus", "fable", "mythos") and not _is_known_to_obey(model_id)
    # Claude 3 has no switch for thinking.
    if not disable_thinking or version[0] == 3:
        return Dialect("default", forces_tool=not is_strict)
    if is_strict:
        return Dialect("between_tools" if family == "sonnet" else "low", forces_tool=False)
    return Dialect("disabled")


def negotiate(
    dialect: Dialect, send: Callable[[Dialect], Completion | Fault]
) -> tuple[Completion | Fault, Dialect]:
    """Sends a request in one form after another while the model refuses the form. Returns the last form."""
    outcome = send(dialect)
    while isinstance(outcome, Fault) and (adapted := dialect.adapt(outcome)):
        outcome, dialect = send(adapted), adapted
    return outcome, dialect


def build_message(prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
    return {
        "max_tokens": prompt.max_tokens,
        "system": prompt.instructions,
        "messages": [{"role": "user", "content": prompt.text}],
        **_THINKING[dialect.thinking],
    }


class _Block(BaseModel):
    type: str
    text: str = ""
    input: Any = None


class _Usage(BaseModel):
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage


def read_message(body: str | bytes) -> Completion | Fault:
    try:
        message = _Message.model_validate(load_json(body))
    except ValueError:
        return faults.NOT_UNDERSTOOD
    counted = message.usage
    read, written = counted.cache_read_input_tokens or 0, counted.cache_creation_input_tokens or 0
    usage = Usage(counted.input_tokens + read + written, counted.output_tokens, read, written)
    if message.stop_reason not in _FINISHED:
        reason = _REASONS.get(message.stop_reason or "", f"the model stopped early: {message.stop_reason}")
        has_thought = any(block.type.endswith("thinking") for block in message.content)
        is_thought_out = has_thought and reason == faults.TRUNCATED
        return Fault(FaultKind.INVALID, faults.THOUGHT_TOO_MUCH if is_thought_out else reason, usage)
    tool_inputs = [json.dumps(block.input) for block in message.content if block.type == "tool_use"]
    text = "".join(block.text for block in message.content if block.type == "text")
    return Completion(tool_inputs[0] if tool_inputs else text, usage)

"""Anthropic's Messages format, which the Anthropic API and Bedrock share."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from lore_pipelines.llm.backend import Fault, FaultKind
from lore_pipelines.llm.backends.faults import NOT_UNDERSTOOD, REFUSED, TRUNCATED
from lore_pipelines.llm.backends.prompt import Completion, Prompt
from lore_pipelines.llm.costs import Usage

_FINISHED = ("end_turn", "stop_sequence", "tool_use")
_REASONS = {"max_tokens": TRUNCATED, "refusal": REFUSED}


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


def build_message(prompt: Prompt, model_id: str, *, disable_thinking: bool) -> dict[str, Any]:
    """Builds a request. Thinking would use up `max_tokens`, and Claude 3 has no switch for it."""
    thinking = {"thinking": {"type": "disabled"}} if disable_thinking and "claude-3" not in model_id else {}
    return {
        "max_tokens": prompt.max_tokens,
        "system": prompt.instructions,
        "messages": [{"role": "user", "content": prompt.text}],
        **thinking,
    }


def read_message(body: str | bytes) -> Completion | Fault:
    try:
        message = _Message.model_validate_json(body)
    except ValidationError:
        return NOT_UNDERSTOOD
    counted = message.usage
    read, written = counted.cache_read_input_tokens or 0, counted.cache_creation_input_tokens or 0
    usage = Usage(counted.input_tokens + read + written, counted.output_tokens, read, written)
    if message.stop_reason not in _FINISHED:
        reason = _REASONS.get(message.stop_reason or "", f"the model stopped early: {message.stop_reason}")
        return Fault(FaultKind.INVALID, reason, usage)
    tool_inputs = [json.dumps(block.input) for block in message.content if block.type == "tool_use"]
    text = "".join(block.text for block in message.content if block.type == "text")
    return Completion(tool_inputs[0] if tool_inputs else text, usage)

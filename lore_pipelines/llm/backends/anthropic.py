"""The client for the Anthropic API, and Anthropic's Messages format, which Bedrock uses too.

The client uses structured outputs and Message Batches.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from lore_pipelines.config.enrichment import AnthropicConfig
from lore_pipelines.errors import ConfigError, MissingCredentialError
from lore_pipelines.llm.backend import Fault, FaultKind, Usage
from lore_pipelines.llm.backends import faults
from lore_pipelines.llm.backends.hosted import Completion, Prompt, read_key

if TYPE_CHECKING:
    from anthropic.types.messages import MessageBatchResult

T = TypeVar("T")

KEY_VARIABLE = "ANTHROPIC_API_KEY"

_FINISHED = ("end_turn", "stop_sequence", "tool_use")
_REASONS = {"max_tokens": faults.TRUNCATED, "refusal": faults.REFUSED}


@dataclass(frozen=True)
class AnthropicService:
    config: AnthropicConfig
    timeout: float

    def check(self) -> None:
        if not read_key(KEY_VARIABLE):
            raise MissingCredentialError(
                f"{KEY_VARIABLE} is not set", "Set it in the environment, or use `--provider local`."
            )
        if (url := os.environ.get("ANTHROPIC_BASE_URL")) is not None and not url.startswith("http"):
            raise ConfigError(
                "ANTHROPIC_BASE_URL is not an http or https address", "Correct it, or unset it."
            )

    def open(self) -> AnthropicClient:
        self.check()
        return AnthropicClient(self.config, read_key(KEY_VARIABLE), self.timeout)


class AnthropicClient:
    def __init__(self, config: AnthropicConfig, key: str, timeout: float) -> None:
        import anthropic

        self._config, self._secrets = config, [key]
        # The SDK must not retry, because only the runner knows about the other calls and the budget.
        self._api = anthropic.Anthropic(
            api_key=key,
            max_retries=0,
            timeout=timeout,
            open_telemetry=False,
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )
        self._create = self._api.messages.with_raw_response.create

    def close(self) -> None:
        self._api.close()

    def complete(self, prompt: Prompt) -> Completion | Fault:
        return self._call(
            lambda: read_message(self._create(**self._build_request(prompt)).http_response.content)
        )

    def submit_batch(self, prompts: Mapping[str, Prompt]) -> str | Fault:
        requests: list[Any] = [
            {"custom_id": name, "params": self._build_request(each)} for name, each in prompts.items()
        ]
        return self._call(lambda: self._api.messages.batches.create(requests=requests).id)

    def find_batches(self, since: datetime, size: int) -> list[str] | Fault:
        def find() -> list[str]:
            recent = takewhile(lambda batch: batch.created_at >= since, self._api.messages.batches.list())
            return [batch.id for batch in recent if sum(batch.request_counts.model_dump().values()) == size]

        return self._call(find)

    def has_ended(self, batch_id: str) -> bool | Fault:
        return self._call(lambda: self._api.messages.batches.retrieve(batch_id).processing_status == "ended")

    def read_batch(self, batch_id: str) -> dict[str, Completion | Fault | None] | Fault:
        results = self._api.messages.batches.results
        return self._call(
            lambda: {line.custom_id: self._read_result(line.result) for line in results(batch_id)}
        )

    def _read_result(self, result: MessageBatchResult) -> Completion | Fault | None:
        if result.type == "succeeded":
            return read_message(result.message.model_dump_json(warnings=False))
        if result.type == "errored":
            error = result.error.error
            return Fault(FaultKind.INVALID, faults.redact(f"{error.type}: {error.message}", self._secrets))
        return None

    def _build_request(self, prompt: Prompt) -> dict[str, Any]:
        from anthropic import transform_schema

        config = self._config
        return {
            **build_message(prompt, config.model_id, disable_thinking=config.disable_thinking),
            "model": config.model_id,
            "system": [{"type": "text", "text": prompt.instructions, "cache_control": {"type": "ephemeral"}}],
            "output_config": {"format": {"type": "json_schema", "schema": transform_schema(prompt.schema)}},
        }

    def _call(self, request: Callable[[], T]) -> T | Fault:
        import anthropic
        import httpx2

        try:
            return request()
        except anthropic.APIStatusError as error:
            response = error.response
            return faults.explain_status(error.status_code, response.text, response.headers, self._secrets)
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, anthropic.APIConnectionError) else None
            return faults.explain_transport(cause or error, self._secrets)
        except (anthropic.AnthropicError, json.JSONDecodeError):
            return faults.NOT_UNDERSTOOD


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
        return faults.NOT_UNDERSTOOD
    counted = message.usage
    read, written = counted.cache_read_input_tokens or 0, counted.cache_creation_input_tokens or 0
    usage = Usage(counted.input_tokens + read + written, counted.output_tokens, read, written)
    if message.stop_reason not in _FINISHED:
        reason = _REASONS.get(message.stop_reason or "", f"the model stopped early: {message.stop_reason}")
        return Fault(FaultKind.INVALID, reason, usage)
    tool_inputs = [json.dumps(block.input) for block in message.content if block.type == "tool_use"]
    text = "".join(block.text for block in message.content if block.type == "text")
    return Completion(tool_inputs[0] if tool_inputs else text, usage)

"""The client for the Anthropic API. It uses structured outputs and Message Batches."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar

from lore_pipelines.config.enrichment import AnthropicConfig
from lore_pipelines.errors import ConfigError, MissingCredentialError
from lore_pipelines.llm.backend import Fault
from lore_pipelines.llm.backends import faults
from lore_pipelines.llm.backends.claude import Dialect, build_message, choose_dialect, negotiate, read_message
from lore_pipelines.llm.backends.hosted import Completion, Prompt, read_key

if TYPE_CHECKING:
    from anthropic.types.messages import MessageBatchResult

T = TypeVar("T")

KEY_VARIABLE = "ANTHROPIC_API_KEY"

_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
"""The HTTP status that each type of error in a batch would have had outside one."""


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
        self._dialect = choose_dialect(config.model_id, disable_thinking=config.disable_thinking)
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
        def send(dialect: Dialect) -> Completion | Fault:
            request = self._build_request(prompt, dialect)
            return self._call(lambda: read_message(self._create(**request).http_response.content))

        outcome, dialect = negotiate(self._dialect, send)
        if isinstance(outcome, Completion):
            self._dialect = dialect
        return outcome

    def adapt(self, fault: Fault) -> bool:
        adapted = self._dialect.adapt(fault)
        self._dialect = adapted or self._dialect
        return adapted is not None

    def submit_batch(self, prompts: Mapping[str, Prompt]) -> str | Fault:
        requests: list[Any] = [
            {"custom_id": name, "params": self._build_request(each, self._dialect)}
            for name, each in prompts.items()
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
        batches = self._api.messages.batches

        def read() -> dict[str, Completion | Fault | None]:
            if batches.retrieve(batch_id).archived_at:
                return {}
            return {line.custom_id: self._read_result(line.result) for line in batches.results(batch_id)}

        return self._call(read)

    def _read_result(self, result: MessageBatchResult) -> Completion | Fault | None:
        if result.type == "succeeded":
            return read_message(json.dumps(result.message.model_dump(warnings=False), default=str))
        if result.type == "errored":
            error = result.error.error
            status = _STATUSES.get(error.type, 500)
            fault = faults.explain_status(status, f"{error.type}: {error.message}", {}, self._secrets)
            return replace(fault, reason=fault.reason.removeprefix(f"HTTP {status}: "))
        return None

    def _build_request(self, prompt: Prompt, dialect: Dialect) -> dict[str, Any]:
        from anthropic import transform_schema

        message = build_message(prompt, dialect)
        wanted = {"type": "json_schema", "schema": transform_schema(prompt.schema)}
        return {
            **message,
            "model": self._config.model_id,
            "system": [{"type": "text", "text": prompt.instructions, "cache_control": {"type": "ephemeral"}}],
            "output_config": {**message.get("output_config", {}), "format": wanted},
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

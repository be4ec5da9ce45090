"""The client for servers with OpenAI's chat completions API: Ollama, llama.cpp, vLLM, DeepSeek, Qwen."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from lore_pipelines.config.enrichment import OpenAIConfig, ResponseFormat
from lore_pipelines.errors import MissingCredentialError
from lore_pipelines.llm.backend import Fault, FaultKind, Usage
from lore_pipelines.llm.backends import context_length, faults
from lore_pipelines.llm.backends.hosted import (
    Completion,
    JsonSchema,
    Prompt,
    estimate_tokens,
    load_json,
    read_key,
)

_MAX_ITEMS = 12
_FORMATS: tuple[ResponseFormat, ...] = get_args(ResponseFormat)
_ABOUT_FORMAT = re.compile(r"response.format|json.schema|json.object", re.IGNORECASE)
_DASHSCOPE = re.compile(
    r"aliyun|alibabacloud|dashscope|qwen|qwq|enable_thinking|allocat\w{1,20}.?quota", re.IGNORECASE
)
_QUOTA = re.compile(r"insufficient.quota", re.IGNORECASE)
_FINAL_AT_DASHSCOPE = re.compile(r"free (allocated|tier|quota)|arrearage", re.IGNORECASE)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def has_thought(self) -> bool:
        return bool(self.reasoning or self.reasoning_content or "<think>" in (self.content or ""))


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int


class _Response(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: Any = None


@dataclass(frozen=True)
class OpenAIService:
    config: OpenAIConfig
    timeout: float

    def check(self) -> None:
        variable = self.config.api_key_env
        if not read_key(variable) and "api_key_env" in self.config.model_fields_set:
            raise MissingCredentialError(f"{variable} is not set", "Set it in the environment.")

    def open(self) -> "OpenAIClient":
        self.check()
        return OpenAIClient(self.config, read_key(self.config.api_key_env), self.timeout)


@dataclass(frozen=True)
class _Dialect:
    format: ResponseFormat
    limit_name: str = "max_tokens"


class OpenAIClient:
    def __init__(self, config: OpenAIConfig, key: str, timeout: float) -> None:
        import httpx2

        self._config, self._secrets = config, [key]
        self._dialect = _Dialect(config.response_format or _FORMATS[0])
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=False,
            # A request to this machine must not leave it through a proxy that the environment sets.
            trust_env=urlsplit(config.base_url or "").hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def complete(self, prompt: Prompt) -> Completion | Fault:
        """Completes a prompt. If the server refuses a parameter, uses a simpler form from then on."""
        dialect = self._dialect
        while True:
            outcome = self._post(prompt, dialect)
            if isinstance(outcome, Completion):
                self._dialect = dialect
                return outcome
            simpler = self._simplify(dialect, outcome)
            if simpler is None:
                return outcome
            dialect = simpler

    def _simplify(self, dialect: _Dialect, fault: Fault) -> _Dialect | None:
        if fault.kind is not FaultKind.REJECTED:
            return None
        if "max_completion_tokens" in fault.reason and dialect.limit_name == "max_tokens":
            return _Dialect(dialect.format, "max_completion_tokens")
        may_change_format = not self._config.response_format and dialect.format != "text"
        if may_change_format and _ABOUT_FORMAT.search(fault.reason):
            return _Dialect(_FORMATS[_FORMATS.index(dialect.format) + 1], dialect.limit_name)
        return None

    def _post(self, prompt: Prompt, dialect: _Dialect) -> Completion | Fault:
        import httpx2

        url = f"{self._config.base_url}/chat/completions"
        try:
            response = self._http.post(url, json=self._build_request(prompt, dialect))
        except httpx2.HTTPError as error:
            return faults.explain_transport(error, self._secrets)
        if not response.is_success:
            fault = faults.explain_status(
                response.status_code, response.text, response.headers, self._secrets
            )
            is_passing = response.status_code == 429 and self._is_token_rate_limit(response.text)
            return replace(fault, kind=FaultKind.THROTTLED) if is_passing else fault
        return _read_response(response.content, prompt)

    def _is_token_rate_limit(self, body: str) -> bool:
        """At OpenAI `insufficient_quota` means no credit. At DashScope it means too many tokens a minute."""
        config = self._config
        signs = f"{body} {config.base_url} {config.model_id} {list(config.extra_body)}"
        return bool(_QUOTA.search(body) and _DASHSCOPE.search(signs) and not _FINAL_AT_DASHSCOPE.search(body))

    def _build_request(self, prompt: Prompt, dialect: _Dialect) -> dict[str, Any]:
        schema = {"name": "answer", "strict": True, "schema": _make_strict(prompt.schema)}
        formats: dict[str, dict[str, Any]] = {
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": schema}},
            "json_object": {"response_format": {"type": "json_object"}},
        }
        return {
            "model": self._config.model_id,
            "messages": [
                {"role": "system", "content": _write_instructions(prompt)},
                {"role": "user", "content": prompt.text},
            ],
            dialect.limit_name: prompt.max_tokens,
            **formats.get(dialect.format, {}),
            **self._config.extra_body,
        }


def _write_instructions(prompt: Prompt) -> str:
    """Enforcing a schema does not tell the model what its fields mean, so the prompt includes it too."""
    return f"{prompt.instructions}\n\nAnswer in JSON of this schema:\n{json.dumps(prompt.schema)}"


def _make_strict(schema: JsonSchema) -> JsonSchema:
    """Adapts a schema to strict mode, and caps arrays because small models may never end them."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {name: value for name, value in schema.items() if name != "default"}
    for name in schema.keys() & {"$defs", "properties"}:
        strict[name] = {key: _make_strict(inner) for key, inner in schema[name].items()}
    if "anyOf" in schema:
        strict["anyOf"] = list(map(_make_strict, schema["anyOf"]))
    if "items" in schema:
        strict |= {"items": _make_strict(schema["items"]), "maxItems": schema.get("maxItems", _MAX_ITEMS)}
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict


def _read_response(body: bytes, prompt: Prompt) -> Completion | Fault:
    try:
        response = _Response.model_validate(load_json(body))
    except ValueError:
        return faults.NOT_UNDERSTOOD
    choice, counted = response.choices[0], response.usage
    usage = (
        Usage(counted.prompt_tokens, counted.completion_tokens) if counted else estimate_tokens(prompt).likely
    )
    message, is_cut = choice.message, choice.finish_reason == "length"
    sent = _write_instructions(prompt) + prompt.text
    may_be_ollama = response.system_fingerprint in (None, "fp_ollama")
    if counted and context_length.was_prompt_cut(sent, usage.input, may_be_ollama=may_be_ollama):
        return Fault(FaultKind.INVALID, context_length.explain_cut(usage.input), usage)
    if choice.finish_reason == "insufficient_system_resource":
        return Fault(FaultKind.SERVER, "the server lacked the resources to finish the answer", usage)
    if message.refusal or choice.finish_reason == "content_filter":
        return Fault(FaultKind.INVALID, faults.REFUSED, usage)
    if message.has_thought and (is_cut or not message.content):
        return Fault(FaultKind.INVALID, faults.THOUGHT_TOO_MUCH, usage)
    if is_cut and counted and context_length.is_full(usage, prompt.max_tokens):
        return Fault(FaultKind.INVALID, context_length.FULL, usage)
    if is_cut:
        return Fault(FaultKind.INVALID, faults.TRUNCATED, usage)
    return Completion(message.content or "", usage)

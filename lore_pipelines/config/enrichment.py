"""The `enrichment` section: which backend answers model tasks, and within what limits."""

import json
from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, JsonValue, StrictBool, ValidationError
from pydantic.alias_generators import to_snake

from lore_pipelines.config.base import Section
from lore_pipelines.errors import ConfigError

S = TypeVar("S", bound=Section)

BUILT_IN_PROVIDERS = ("local", "anthropic", "bedrock", "openai")
Provider = Annotated[str, Field(pattern=r"^[\w.-]+$")]
"""A built-in backend or a plugin's. It is looked up on use, so a missing plugin stops only enrichment."""
TaskName = Literal["discourse", "mail", "decision", "intent", "coverage", "answer"]
ResponseFormat = Literal["json_schema", "json_object", "text"]


def _check_base_url(text: str) -> str:
    url = urlsplit(text.strip())
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("must be an address such as http://localhost:11434/v1")
    if url.username or url.password or url.query:
        raise ValueError("must hold no user, password or query; a key goes in the environment")
    return url.geturl().rstrip("/")


_RESERVED_FIELDS = {
    "model": "set modelId instead",
    **dict.fromkeys(
        ["max_tokens", "max_completion_tokens"], "set enrichment.tasks.NAME.maxOutputTokens instead"
    ),
    "response_format": "set enrichment.openai.responseFormat instead",
    "api_key": "a key goes in the environment",
    "extra_body": "write its fields here directly",
    **dict.fromkeys(
        ["messages", "tools", "tool_choice", "functions", "function_call"], "Lore writes the prompt"
    ),
    **dict.fromkeys(["stream", "stream_options", "n"], "Lore reads one whole answer"),
}
_THINKING_SWITCHES = ("reasoning_effort", "enable_thinking", "thinking_budget", "chat_template_kwargs")


def _check_extra_body(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for name, value in fields.items():
        snake = to_snake(name.strip())
        is_as_sent = value in (False, None) if name == "stream" else (name, value) == ("n", 1)
        if snake in _RESERVED_FIELDS and not is_as_sent:
            raise ValueError(f'cannot hold "{name}": {_RESERVED_FIELDS[snake]}')
        # Servers ignore a field that they do not know, and the rest of config.json is in camel case.
        if snake in _THINKING_SWITCHES and name != snake:
            raise ValueError(f'is sent as it is written, so "{name}" must be "{snake}"')
    try:
        json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise ValueError("holds NaN, Infinity or half a character, which a request cannot carry") from None
    return fields


def apply_changes(section: S, changes: Mapping[str, object]) -> S:
    """Returns a copy of the section with the changes that are not None, validated as `config.json` is."""
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return section.model_validate({**section.model_dump(exclude_unset=True), **given})
    except ValidationError as error:
        problem = error.errors()[0]
    raise ConfigError(f"{problem['loc'][0]}: {problem['msg']}", "docs/models.md lists the settings.")


Name = Annotated[str, Field(pattern=r"^\S(.*\S)?$")]
ExtraBody = Annotated[dict[str, JsonValue], AfterValidator(_check_extra_body)]
"""Fields to add to an OpenAI-compatible request. A null takes back a field of a more general setting."""
Concurrency = Annotated[int, Field(ge=1, le=256)]


class Price(Section):
    """A model's prices, in US dollars per million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)


class AnthropicConfig(Section):
    model_id: Name = "claude-haiku-5-5"
    disable_thinking: bool = True


class BedrockConfig(Section):
    model_id: Name = "global.anthropic.claude-haiku-5-5"
    region: Name | None = None
    profile: Name | None = None
    anthropic_version: Name | None = None
    """The API version. By default it is chosen from the model's name."""
    disable_thinking: bool = True


class OpenAIConfig(Section):
    base_url: Annotated[str, AfterValidator(_check_base_url)] | None = None
    model_id: Name | None = None
    api_key_env: str = Field("OPENAI_API_KEY", pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the key, if the server needs one."""
    response_format: ResponseFormat | None = None
    """How JSON is requested. By default, the first format that the server accepts is used."""
    extra_body: ExtraBody = Field(default_factory=dict)


class AddedBackendConfig(Section):
    """The settings of a plugin's backend. The plugin checks every key but `modelId`."""

    model_config = ConfigDict(extra="allow")

    model_id: Name | None = None


class TaskConfig(Section):
    """Overrides for one task. A null `provider` turns the task off, and an absent one is inherited."""

    provider: Provider | None = None
    model_id: Name | None = None
    concurrency: Concurrency | None = None
    max_output_tokens: int | None = Field(None, ge=1)
    extra_body: ExtraBody = Field(default_factory=dict)


class EnrichmentConfig(Section):
    provider: Provider | None = None
    anthropic_api: AnthropicConfig = AnthropicConfig()
    bedrock: BedrockConfig = BedrockConfig()
    openai: OpenAIConfig = OpenAIConfig()
    extra_body: ExtraBody = Field(default_factory=dict)
    backends: dict[Provider, AddedBackendConfig] = Field(default_factory=dict)
    """The settings of the backends that plugins add, by provider."""
    encoder: StrictBool | Name = True
    """Whether the local backend uses the downloaded sentence encoder, or a folder to load it from."""
    tasks: dict[TaskName, TaskConfig] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)
    """Prices by model ID."""
    concurrency: Concurrency = 4
    timeout_seconds: float = Field(120, gt=0, le=3600)
    """The time limit for one call to a model."""
    retry_seconds: float = Field(60, ge=0, le=86_400)
    """How long throttling may last before a run gives up. Waits between retries scale with this value."""
    max_notes_per_thread: int = Field(5, ge=1)
    min_confidence: float = Field(0.6, ge=0, le=1)

    def get_task(self, name: str) -> TaskConfig:
        return next((config for key, config in self.tasks.items() if key == name), TaskConfig())

    def get_provider(self, task: str) -> Provider | None:
        override = self.get_task(task)
        return override.provider if "provider" in override.model_fields_set else self.provider

    def uses(self, provider: Provider) -> bool:
        return provider in (self.provider, *(task.provider for task in self.tasks.values()))

    def override(self, task: str, changes: Mapping[str, object]) -> Self:
        """Returns a copy in which a task's settings have one run's changes, such as command-line options."""
        own = self.get_task(task)
        if changes.get("provider") not in (None, self.get_provider(task)):
            # The task's model ID belongs to its configured provider, so it does not carry over.
            own = own.model_copy(update={"model_id": None})
        return self.model_copy(update={"tasks": {**self.tasks, task: apply_changes(own, changes)}})

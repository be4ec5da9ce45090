"""Chooses a task's backend from the configuration, and checks that the backend is ready."""

from dataclasses import dataclass, replace
from typing import Any

from lore_pipelines.config.enrichment import (
    BUILT_IN_PROVIDERS,
    AddedBackendConfig,
    AnthropicConfig,
    BedrockConfig,
    EnrichmentConfig,
    Price,
    Provider,
    TaskConfig,
)
from lore_pipelines.errors import ConfigError, LoreError
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import Backend, BackendInfo
from lore_pipelines.llm.backends import claude
from lore_pipelines.llm.backends.added import AddedService, BackendSettings, load_backend
from lore_pipelines.llm.backends.anthropic import AnthropicService
from lore_pipelines.llm.backends.bedrock import BedrockService
from lore_pipelines.llm.backends.hosted import HostedBackend, Service
from lore_pipelines.llm.backends.local import LocalBackend
from lore_pipelines.llm.backends.openai import OpenAIService
from lore_pipelines.llm.backends.prices import find_list_price
from lore_pipelines.llm.standings import is_local
from lore_pipelines.llm.task import In, Out, Task

_RETIRED = "claude-3-haiku-20240307"


@dataclass(frozen=True)
class Readiness:
    task: str
    provider: Provider | None
    """None if enrichment is off for the task."""
    model_id: str | None = None
    problem: LoreError | None = None
    warnings: tuple[str, ...] = ()


def choose_backend(
    home: Home, task: Task[In, Out], provider: Provider | None = None, config: EnrichmentConfig | None = None
) -> Backend[In, Out] | None:
    """Returns the task's backend, or None if it is off. `provider` and `config` override config.json."""
    config = (config or home.config.enrichment).override(task.name, {"provider": provider})
    provider, task_config = config.get_provider(task.name), config.get_task(task.name)
    if provider is None:
        return None
    if provider == "local":
        return LocalBackend(task, task.solver(home))
    concurrency = task_config.concurrency or config.concurrency
    service, model_id = _choose_service(config, provider, task_config, concurrency)
    if is_local(model_id):
        raise ConfigError(f'The model ID "{model_id}" would pass for a local model\'s', "Rename the model.")
    price, warnings = _find_price(config, service, model_id), _list_warnings(provider, model_id)
    if provider != "openai" and (task_config.extra_body or (config.extra_body and not config.uses("openai"))):
        warnings += (f"extraBody is not sent to {provider}: only the provider openai uses it.",)
    info = BackendInfo(
        provider, model_id, price, concurrency, config.retry_seconds, is_hosted=True, warnings=warnings
    )
    limit = task_config.max_output_tokens or task.max_output_tokens + _count_thinking_tokens(service)
    return HostedBackend(task, info, service, limit)


def _count_thinking_tokens(service: Service) -> int:
    if not isinstance(service, AnthropicService | BedrockService):
        return 0
    may_think = claude.may_think(service.config.model_id, disable_thinking=service.config.disable_thinking)
    return claude.THINKING_TOKENS if may_think else 0


def check_backend(home: Home, task: Task[Any, Any]) -> Readiness:
    """Checks offline that the task's backend has its settings and credentials. A key may still be wrong."""
    readiness = Readiness(task.name, home.config.enrichment.get_provider(task.name))
    try:
        if backend := choose_backend(home, task):
            readiness = replace(readiness, model_id=backend.info.model_id, warnings=backend.info.warnings)
        if isinstance(backend, HostedBackend):
            backend.service.check()
    except LoreError as error:
        return replace(readiness, problem=error)
    return readiness


def _find_price(config: EnrichmentConfig, service: Service, model_id: str) -> Price | None:
    """Returns the price that the user configured, else the list price, else None."""
    if isinstance(service, AddedService):
        return config.prices.get(model_id) or service.plugin.prices.get(model_id)
    return config.prices.get(model_id) or find_list_price(model_id)


def _choose_service(
    config: EnrichmentConfig, provider: Provider, own: TaskConfig, concurrency: int
) -> tuple[Service, str]:
    model_id = own.model_id
    if provider not in BUILT_IN_PROVIDERS:
        added = _choose_added_service(config, provider, model_id, concurrency)
        return added, added.settings.model_id
    chosen, timeout = {"model_id": model_id} if model_id else {}, config.timeout_seconds
    if provider == "anthropic":
        anthropic = config.anthropic_api.model_copy(update=chosen)
        return AnthropicService(anthropic, timeout), anthropic.model_id
    if provider == "bedrock":
        bedrock = config.bedrock.model_copy(update=chosen)
        return BedrockService(bedrock, timeout, concurrency), bedrock.model_id
    fields = config.extra_body | config.openai.extra_body | own.extra_body
    extra_body = {name: value for name, value in fields.items() if value is not None}
    openai = config.openai.model_copy(update={**chosen, "extra_body": extra_body})
    # There is no default address, so that nothing goes to a company that the user did not name.
    if not (openai.base_url and openai.model_id):
        raise ConfigError(
            f"enrichment.openai.{'modelId' if openai.base_url else 'baseUrl'} is not set in config.json",
            'For Ollama: "openai": {"baseUrl": "http://localhost:11434/v1", "modelId": "qwen3"}.',
        )
    return OpenAIService(openai, timeout), openai.model_id


def _choose_added_service(
    config: EnrichmentConfig, provider: Provider, model_id: str | None, concurrency: int
) -> AddedService:
    plugin, own = load_backend(provider), config.backends.get(provider, AddedBackendConfig())
    if not (model_id := model_id or own.model_id or plugin.default_model_id):
        raise ConfigError(
            f"enrichment.backends.{provider}.modelId is not set in config.json", "Name the model to use."
        )
    settings = BackendSettings(model_id, config.timeout_seconds, concurrency, own.model_extra or {})
    return AddedService(provider, plugin, settings)


def _list_warnings(provider: Provider, model_id: str) -> tuple[str, ...]:
    if provider not in ("anthropic", "bedrock") or _RETIRED not in model_id:
        return ()
    default = (AnthropicConfig() if provider == "anthropic" else BedrockConfig()).model_id
    return (f"{model_id} is retired. Remove modelId from config.json to use {default}.",)

"""Backends that other packages add. Lore runs them as it runs its own hosted ones."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from lore_pipelines.config.enrichment import BUILT_IN_PROVIDERS, Price
from lore_pipelines.entry_points import list_plugins, load_plugin
from lore_pipelines.errors import ConfigError, LoreError
from lore_pipelines.llm.backend import Fault
from lore_pipelines.llm.backends.hosted import Client, Completion, Prompt

GROUP = "lore.backends"


@dataclass(frozen=True)
class BackendSettings:
    """What the user chose for one task."""

    model_id: str
    timeout_seconds: float
    """The time limit for one call, which the client must keep."""
    concurrency: int
    """How many threads may call the client at once."""
    options: Mapping[str, Any]
    """The keys of `enrichment.backends.NAME` in config.json other than `modelId`, as they are written."""


@dataclass(frozen=True)
class BackendPlugin:
    """What an entry point in the group `lore.backends` refers to. Its name is the provider's name."""

    open: Callable[[BackendSettings], Client]
    """Makes the client for one run. Import a heavy SDK here, as `lore status` loads the plugin too."""
    check: Callable[[BackendSettings], None] = lambda _: None
    """Raises a `LoreError` if an option or a credential is wrong or missing. It must not use the network."""
    default_model_id: str | None = None
    prices: Mapping[str, Price] = field(default_factory=dict)
    """List prices by model ID, which `enrichment.prices` overrides. A budget needs a price, even of 0."""


def list_providers() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN_PROVIDERS, *list_plugins(GROUP)]))


def load_backend(provider: str) -> BackendPlugin:
    if plugin := load_plugin(GROUP, provider, BackendPlugin):
        return plugin
    raise ConfigError(
        f'There is no model backend "{provider}"',
        f"Install the package that adds it, or set enrichment.provider to: {', '.join(list_providers())}.",
    )


@contextmanager
def _blame(provider: str) -> Iterator[None]:
    """Names the plugin in an error of its own. The error's text is left out, as it may hold a key."""
    try:
        yield
    except LoreError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error}" if isinstance(error, ImportError) else type(error).__name__
        raise ConfigError(
            f'The plugin "{provider}" ({GROUP}) failed at {frame.filename}:{frame.lineno} with {cause}',
            f"Check enrichment.backends.{provider} in config.json, or repair the plugin.",
        ) from None


@dataclass(frozen=True)
class AddedService:
    provider: str
    plugin: BackendPlugin
    settings: BackendSettings

    def check(self) -> None:
        with _blame(self.provider):
            self.plugin.check(self.settings)

    def open(self) -> Client:
        self.check()
        with _blame(self.provider):
            return _AddedClient(self.provider, self.plugin.open(self.settings))


@dataclass(frozen=True)
class _AddedClient:
    provider: str
    client: Client

    def complete(self, prompt: Prompt) -> Completion | Fault:
        with _blame(self.provider):
            outcome: object = self.client.complete(prompt)
        if isinstance(outcome, Fault) or (isinstance(outcome, Completion) and isinstance(outcome.text, str)):
            return outcome
        raise ConfigError(
            f'The plugin "{self.provider}" ({GROUP}) returned neither a Completion with text nor a Fault',
            "Repair the plugin.",
        )

    def close(self) -> None:
        with _blame(self.provider):
            self.client.close()

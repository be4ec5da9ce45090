"""The model backends as resources. None has a field for an API key, as Dagster would store and show it."""

import dagster as dg
from pydantic import Field

from lore_pipelines.config.enrichment import EnrichmentConfig, apply_changes
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.task import In, Out, Task


class ModelResource(dg.ConfigurableResource["ModelResource"]):
    """Uses the backend that config.json names for each task. Fields that are set here override it."""

    provider: str | None = Field(default=None, description="local, anthropic, bedrock, openai or a plugin's.")
    model_id: str | None = Field(default=None, description="The provider's name for the model.")
    concurrency: int | None = Field(default=None, description="The maximum number of concurrent calls.")

    def open(self, home: Home, task: Task[In, Out]) -> Backend[In, Out] | None:
        """Returns the task's backend, or None if enrichment is off for the task."""
        chosen = {"provider": self.provider, "model_id": self.model_id, "concurrency": self.concurrency}
        config = self._adjust(home.config.enrichment).override(task.name, chosen)
        return choose_backend(home, task, config=config)

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        return config


class LocalResource(ModelResource):
    """Uses each task's own small trained model. No data leaves the machine."""

    provider: str | None = "local"


class AnthropicResource(ModelResource):
    """Uses the Anthropic API, with the key in ANTHROPIC_API_KEY."""

    provider: str | None = "anthropic"


class BedrockResource(ModelResource):
    """Uses Claude on Amazon Bedrock, with the AWS credential chain."""

    provider: str | None = "bedrock"
    region: str | None = None
    profile: str | None = None

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        bedrock = apply_changes(config.bedrock, {"region": self.region, "profile": self.profile})
        return config.model_copy(update={"bedrock": bedrock})


class OpenAIResource(ModelResource):
    """Uses any server that has OpenAI's chat completions API."""

    provider: str | None = "openai"
    base_url: str | None = None

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        return config.model_copy(update={"openai": apply_changes(config.openai, {"base_url": self.base_url})})

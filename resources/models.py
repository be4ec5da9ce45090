"""The backends as resources. None has a field for a key: Dagster stores and shows its configuration."""

import dagster as dg
from pydantic import Field

from lore_pipelines.config.enrichment import EnrichmentConfig, revise
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import Backend
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.task import In, Out, Task


class ModelResource(dg.ConfigurableResource["ModelResource"]):
    """The backend that config.json names for each task, with whatever is set here in its place."""

    provider: str | None = Field(default=None, description="local, anthropic, bedrock or openai.")
    model_id: str | None = Field(default=None, description="The provider's name for the model.")
    concurrency: int | None = Field(default=None, description="The most calls in flight.")

    def open(self, home: Home, task: Task[In, Out]) -> Backend[In, Out] | None:
        """None if enrichment is off for the task."""
        chosen = {"provider": self.provider, "model_id": self.model_id, "concurrency": self.concurrency}
        config = self._adjust(home.config.enrichment).override(task.name, chosen)
        return choose_backend(home, task, config=config)

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        return config


class LocalResource(ModelResource):
    """Each task's own small trained model. Nothing leaves the machine."""

    provider: str | None = "local"


class AnthropicResource(ModelResource):
    """The Anthropic API, with the key in ANTHROPIC_API_KEY."""

    provider: str | None = "anthropic"


class BedrockResource(ModelResource):
    """Claude on Amazon Bedrock, with the AWS credential chain."""

    provider: str | None = "bedrock"
    region: str | None = None
    profile: str | None = None

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        bedrock = revise(config.bedrock, {"region": self.region, "profile": self.profile})
        return config.model_copy(update={"bedrock": bedrock})


class OpenAIResource(ModelResource):
    """Any server with OpenAI's chat completions."""

    provider: str | None = "openai"
    base_url: str | None = None

    def _adjust(self, config: EnrichmentConfig) -> EnrichmentConfig:
        return config.model_copy(update={"openai": revise(config.openai, {"base_url": self.base_url})})

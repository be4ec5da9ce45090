"""The options of one run of a model stage."""

from dataclasses import dataclass
from typing import Any

from lore_pipelines.errors import ConfigError, UsageError
from lore_pipelines.llm.backend import BackendInfo
from lore_pipelines.llm.task import Item

HOSTED_MAX_ITEMS = 500


@dataclass(frozen=True)
class EnrichOptions:
    project: str | None = None
    entity: tuple[str, int] | None = None
    force: bool = False
    """Whether to ask again about items that have an answer or were set aside."""
    replace: bool = False
    """Whether this model's answers take the place of another hosted model's, which otherwise stay."""
    retry_failed: bool = False
    """Whether to ask again about items that were set aside after failing in three runs."""
    max_items: int | None = None
    """With 0 the run makes no calls, and only writes stored answers to the lake."""
    max_cost: float | None = None
    batch: bool = False

    @property
    def is_scoped(self) -> bool:
        return self.project is not None or self.entity is not None

    @property
    def is_limited(self) -> bool:
        return self.is_scoped or self.max_items is not None

    def selects(self, item: Item[Any]) -> bool:
        return self.project in (None, item.project) and self.entity in (None, item.entity)

    def check(self, info: BackendInfo) -> None:
        """Raises if the backend does not support these options."""
        if self.batch and info.provider != "anthropic":
            raise UsageError(
                f"--batch needs the anthropic provider, not {info.provider}",
                "Leave it out, or add --provider anthropic.",
            )
        if self.max_cost is not None and info.price is None:
            raise ConfigError(
                f"--max-cost cannot be kept, because the price of {info.model_id} is unknown",
                f'Add "prices": {{"{info.model_id}": {{"input": 1, "output": 5}}}} under enrichment in '
                "config.json, with its US dollars for a million tokens.",
            )

    def choose_cap(self, info: BackendInfo) -> int | None:
        return HOSTED_MAX_ITEMS if self.max_items is None and info.is_hosted else self.max_items

"""Token counts and their prices."""

import json
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.config.enrichment import EnrichmentConfig, Price

FREE = Price(input=0, output=0)

_CACHE_READ, _CACHE_WRITE, _BATCH = 0.1, 1.25, 0.5


@dataclass(frozen=True)
class Usage:
    input: int = 0
    """All of the prompt's tokens, including those read from or written to the cache."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


NO_USAGE = Usage()


def find_price(config: EnrichmentConfig, model_id: str) -> Price | None:
    """Returns the price that the user configured, else the list price, else None."""
    listed = json.loads(Path(__file__).with_name("prices.json").read_text(encoding="utf-8"))
    return config.prices.get(model_id) or (Price(**listed[model_id]) if model_id in listed else None)


def compute_cost(usage: Usage, price: Price | None, *, batch: bool = False) -> float | None:
    """Returns the cost in US dollars, or None if the price is unknown."""
    if price is None:
        return None
    prompt = usage.input + (_CACHE_READ - 1) * usage.cache_read + (_CACHE_WRITE - 1) * usage.cache_write
    return (prompt * price.input + usage.output * price.output) * (_BATCH if batch else 1) / 1e6

"""The daily budget for hosted models."""

from datetime import datetime

from lore_pipelines.errors import ConfigError
from lore_pipelines.home import Home
from lore_pipelines.llm.backend import BackendInfo
from lore_pipelines.llm.runs import read_spend


def get_midnight() -> datetime:
    """Returns the start of today in this machine's time zone."""
    return datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).astimezone()


def read_remaining_budget(home: Home, info: BackendInfo) -> float | None:
    """Returns the US dollars left in today's budget, or None if the backend costs nothing."""
    if not info.is_hosted:
        return None
    if info.price is None:
        raise ConfigError(
            f"The daily budget cannot be kept, because the price of {info.model_id} is unknown",
            "Add it to enrichment.prices in config.json.",
        )
    if not (info.price.input or info.price.output):
        return None
    return max(0, home.config.automation.daily_budget_usd - read_spend(home, get_midnight()).cost_usd)

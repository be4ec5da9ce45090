"""The `automation` section: how often Dagster's sensors poll, and how much they may spend."""

from pydantic import Field

from lore_pipelines.config.base import Section


class AutomationConfig(Section):
    poll_minutes: float = Field(10, ge=1, allow_inf_nan=False)
    """The time between two polls of the same mail or tracker server."""
    daily_budget_usd: float = Field(1, ge=0, allow_inf_nan=False)
    """The daily budget for hosted models. Commands count towards it, but only the sensor stops at it."""

"""The `automation` section: the pace and the budget of Dagster's sensors."""

from pydantic import Field

from lore_pipelines.config.base import Section


class AutomationConfig(Section):
    poll_minutes: float = Field(10, ge=1, allow_inf_nan=False)
    """Between two questions to one mail or tracker server."""
    daily_budget_usd: float = Field(1, ge=0, allow_inf_nan=False)
    """For hosted models. What commands spend counts too, but only the sensor is held to it."""

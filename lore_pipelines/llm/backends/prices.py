"""The list prices of Claude models, at Anthropic and through Bedrock's inference profiles."""

import json
import re
from pathlib import Path

from lore_pipelines.config.enrichment import Price

_MODEL_ID = re.compile(
    r"(?:([a-z-]+)\.)?(anthropic\.)?(claude-[a-z]+-\d(?:-\d)?)(?:-\d{8})?(?:-v\d+(?::\d+)?)?"
)
_PREMIUMS = {"global": 1, **dict.fromkeys(["us", "eu", "au", "jp", "apac", "anthropic"], 1.1)}
"""Bedrock charges a tenth more to keep requests in one area. An ID without a profile starts `anthropic.`."""


def find_list_price(model_id: str) -> Price | None:
    """Returns the price of a model's ID, or of a profile's ID or ARN. None if it is not listed."""
    name = model_id.rpartition("/")[2] if model_id.startswith("arn:") else model_id
    listed = json.loads(Path(__file__).with_name("prices.json").read_text(encoding="utf-8"))
    if not (found := _MODEL_ID.fullmatch(name)) or found[3] not in listed:
        return None
    if (factor := _PREMIUMS.get(found[1] or "global")) is None:
        return None
    return Price(**{side: round(usd * factor, 6) for side, usd in listed[found[3]].items()})

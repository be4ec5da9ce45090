"""The `mail` task and its local model: what does one message say? They know of no Project or Matter."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

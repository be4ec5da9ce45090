"""The `mail` task and its local model: what does one message say? Neither sees Projects or Matters."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

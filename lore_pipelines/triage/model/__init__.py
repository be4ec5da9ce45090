"""The `intent` task and its local model: what does the author of an issue or merge request need?"""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

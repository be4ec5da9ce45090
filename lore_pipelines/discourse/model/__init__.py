"""The `discourse` task and its local model: what was the outcome of a thread, and which note shows it?"""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

"""The `coverage` task and its local model: which categories does an interview answer give information on?"""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

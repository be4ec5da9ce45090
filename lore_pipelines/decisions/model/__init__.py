"""The `decision` task and its local model: which decision, if any, does a commit or pull request record?"""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")

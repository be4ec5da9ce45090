"""Runs stages for commands such as `lore sync`. Dagster is loaded only when a partition has to be built."""

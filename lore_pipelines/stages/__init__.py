"""The definition of a stage, and the code that builds its stale partitions. Each Dagster asset wraps one."""

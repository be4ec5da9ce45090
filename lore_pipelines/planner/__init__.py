"""Decides what to build, for commands, sensors, the sweep and people's actions. It needs no Dagster."""

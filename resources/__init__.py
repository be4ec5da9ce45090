"""Dagster resources and executors. A resource takes configuration and returns a plain library object."""

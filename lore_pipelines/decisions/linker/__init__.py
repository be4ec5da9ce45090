"""Merges findings into decisions, and works out their relations, conflicts and gaps."""

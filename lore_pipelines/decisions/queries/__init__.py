"""Answers questions about a graph. All but `explorer` read only the index and git, to start quickly."""

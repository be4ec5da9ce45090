"""Answers `lore check`: which decisions does a change or a plan touch? It reads only the index and git."""

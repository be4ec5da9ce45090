"""Joins findings into decisions, and works out how those relate and what they leave unexplained."""

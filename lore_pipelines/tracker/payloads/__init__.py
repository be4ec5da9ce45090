"""Parsers for the formats in which trackers give their items. A format is recognised by its content."""

"""The analysis of how each tracker discussion ended, and the briefing that `lore explain` builds from it."""

"""The code behind `lore eval`, which scores any backend on labelled examples beside a keyword baseline."""

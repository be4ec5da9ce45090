"""The task `answer`, with which `lore ask --write` has a hosted model word an answer. It has no solver."""

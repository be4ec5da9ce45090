"""Which Project a message belongs to: finding mentions in its text, then weighing them with its thread."""

"""`lore ask`: finds the passages of the index that answer a question, by their words and their meaning."""

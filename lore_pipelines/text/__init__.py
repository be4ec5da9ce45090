"""General text handling for English and Chinese. Code that knows about one of Lore's subjects is not here."""

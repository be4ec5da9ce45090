"""Work logs in Obsidian vaults: their notes, their wikilinks, and the Project Candidates that those name."""

"""Looking after a home: backup, restore, the checks of `lore doctor`, and the sample company."""

"""Maintenance of a home as a whole: backup, restore, `lore doctor`, and installing the sample company."""

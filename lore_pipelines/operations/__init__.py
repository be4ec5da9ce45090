"""Maintenance of a home as a whole: backup, restore and `lore doctor`."""

"""Threads that belong to no tracker item, from the kinds of source that other packages add."""

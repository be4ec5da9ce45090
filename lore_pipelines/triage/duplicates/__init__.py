"""Finds duplicates by comparing the words and error messages of items. It needs no model."""

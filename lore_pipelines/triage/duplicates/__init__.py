"""Finds duplicates by comparing the words, error messages and meanings of items. It works without a model."""

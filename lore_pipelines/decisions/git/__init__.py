"""Reads a git repository without writing to it or running any program that it configures."""

"""Renders a graph as the four report files."""

"""Follows lines back through a repository's history, and judges what each commit did to them."""

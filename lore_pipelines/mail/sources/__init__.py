"""Readers for each kind of mail source: files and folders, IMAP and Bichon. None changes its source."""

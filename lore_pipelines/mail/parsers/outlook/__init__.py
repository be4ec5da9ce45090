"""Outlook's own formats. A .msg or winmail.dat is converted to MIME, then parsed like any other message."""

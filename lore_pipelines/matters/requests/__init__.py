"""Requests: what mail asks and promises, who owes it, and what later mail did to it.

`readings`, `addressees` and `remarks` work on one mail, when its reading is built. `tracking` then follows
each request through its thread, with `matching` and `subjects` to tell which request a later mail is about.
"""

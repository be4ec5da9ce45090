"""Matters and the way from mail to them.

`model` reads each mail, `routing` proposes changes from those readings, `review` holds a person's decisions
on the proposals, and `work` writes the Matters themselves.
"""

"""Proposed Changes, and the writes by which a person approves, rejects, answers or corrects them."""

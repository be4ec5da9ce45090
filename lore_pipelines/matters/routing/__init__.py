"""Routing: decides from stored readings which Matter each mail belongs to. It only proposes, with no model.

`run` makes one pass. `keys` and `scope` find the mail that a change reaches, and `batches` divides all mail.
`inputs` loads that mail, `router` places it, `proposals`, `questions` and `decisions` describe the result,
and `queue_writer` stores it.
"""

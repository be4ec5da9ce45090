"""The `mail` model task: what one message says, read without knowing of any Project or Matter."""

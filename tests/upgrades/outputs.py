"""Reduces a command's JSON to its fields and their types, which later releases must keep."""


def list_fields(value, path=""):
    """Yields `PATH=TYPE` for each value that is not null."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from list_fields(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from list_fields(inner, f"{path}[]")
    elif value is not None:
        yield f"{path}={'number' if type(value) in (int, float) else type(value).__name__}"


def find_changes(then, now):
    """Returns the fields that are gone or have another type. A list may be empty now, and a value null."""
    typed = {field.partition("=")[0] for field in now if "=" in field}
    objects = {field.rpartition(".")[0] for field in now if "=" not in field}
    return sorted(
        field
        for field in set(then) - set(now)
        # A stage's counts are keyed by its tables, which are not public.
        if ".stages[].counts." not in field
        if (
            field.partition("=")[0] in typed | objects
            if "=" in field
            else field.rpartition(".")[0] in objects | typed
        )
    )

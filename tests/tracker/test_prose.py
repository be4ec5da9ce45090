import pytest

from lore_pipelines.tracker.prose import to_prose


@pytest.mark.parametrize("code", ["`<!--`", "``<!--``", "`<details>`", "`{code}`"])
def test_markup_in_inline_code_hides_nothing(code):
    note = f"The parser chokes on {code}.\n\nWe will escape it."
    assert to_prose(note) == note


def test_a_comment_between_two_pieces_of_inline_code_is_removed():
    assert to_prose("Use `a`<!-- A hint -->and `b`.") == "Use `a`\n\nand `b`."

import pytest

from lore_pipelines.triage.boilerplate import split_sections, strip_boilerplate


@pytest.mark.parametrize("code", ["`<!--`", "``a ` <!--``", "`<!-- note -->`"])
def test_a_comment_mark_in_inline_code_hides_nothing(code):
    body = f"The parser fails on {code} in a title.\n## Steps\nOpen the file."
    assert strip_boilerplate(f"{body}\n<!-- Thank you! -->", ()) == body
    assert split_sections(body, ()) == {"steps": True}


@pytest.mark.parametrize(
    "body",
    [
        "It fails.<!-- Run `pump --version`\nand paste it here. -->",
        "It fails.\n<!-- This comment is never closed.\n## Steps",
    ],
)
def test_a_comment_is_dropped(body):
    assert strip_boilerplate(body, ()) == "It fails."


def test_a_stray_backtick_does_not_reveal_a_comment():
    assert "Hint" not in strip_boilerplate("It`s broken.\n<!-- Hint: run `pump` -->", ())

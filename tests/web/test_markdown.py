"""A stranger's Markdown, as the pages show it."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from lore_pipelines.web.markdown_html import LONGEST, render_markdown


def parse(text, mentions=None):
    return LexborHTMLParser(render_markdown(text, mentions)).body


def list_links(page):
    return [(each.text(), each.attributes["href"]) for each in page.css("a[href]")]


def test_tables_code_and_task_lists_keep_their_shape():
    page = parse(
        "# Steps\n\n- [x] Build\n- [ ] Run `a<b>`\n\n| OS | Fails |\n|---|--:|\n| BSD | ~~no~~ |\n\n"
        "```c\nif (a < b)\n    #1;\n```\n<details><summary>Log</summary>\n\nfirst\nsecond\n</details>"
    )
    assert [each.text() for each in page.css("h3, li, td, pre, summary")] == [
        *("Steps", "☑ Build", "☐ Run a<b>", "BSD", "no", "if (a < b)\n    #1;\n", "Log")
    ]
    assert page.css("details br")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "x <img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](data:text/html,x) [c](//other.example) [d](/review)",
        '<a href=" JaVa&#115;cript:alert(1)" onclick="alert(1)" id="note">a</a>',
        '<p style="position:fixed" class="notice">a</p><form action="/review/R-1/approve"><button>Go',
        "<svg><style><iframe srcdoc='<script>'></style></svg><base href=//other.example>",
        "</div></li></main><h1>Title</h1>",
        '![" onerror="alert(1)](javascript:alert(1))',
        '<td title="<img src=x>"><<!-- -->img src=x>',
    ],
)
def test_nothing_can_run_load_or_pass_for_the_page(text):
    page = parse(text)
    assert {each.tag for each in page.css("body *")} <= {"p", "a"}
    assert {name for each in page.css("*") for name in each.attributes} <= {"rel"}


def test_a_picture_becomes_a_link_and_a_tag_that_is_not_html_stays_text():
    page = parse(
        '![the crash](https://a.example/1.png) <img width=9 src="https://a.example/2.png?a&amp;b">\n'
        "[![badge](https://a.example/3.svg)](https://a.example/ci) takes a Vec<T><!-- Say why -->"
    )
    assert not page.css("img")
    assert list_links(page) == [
        ("[the crash]", "https://a.example/1.png"),
        ("[2.png]", "https://a.example/2.png?a&b"),
        ("[badge]", "https://a.example/ci"),
    ]
    assert page.text().strip().endswith("takes a Vec<T>")


def test_addresses_and_known_items_become_links():
    text = "See #7, #8, `#7`, other/repo#7 and (https://a.example/x#7). 见 https://a.example/y。"
    assert list_links(parse(text, {"!7": "/issues/shop%217"})) == [
        ("#7", "/issues/shop%217"),
        ("https://a.example/x#7", "https://a.example/x#7"),
        ("https://a.example/y", "https://a.example/y"),
    ]


def test_what_is_beyond_the_limit_is_shown_as_plain_text():
    line = "**bold** " + "x" * 90 + "\n"
    page = parse(line * (LONGEST // len(line) + 2) + "<b>The end")
    assert len(page.css("strong")) == LONGEST // len(line)
    assert page.css_first("pre").text() == f"{line * 2}<b>The end"


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://a.example/{'x' * 20_000}\n\n" + "[a] " * 5000,
        ("|a" * 200 + "\n" + "|-" * 200 + "\n" + "b\n" * 200 + "\n") * 3,
        "<p>" + "".join(f"<b x={number}>" for number in range(500)) + "<p>c" * 500,
    ],
    ids=["one link used often", "short rows in a wide table", "unclosed tags"],
)
def test_no_text_swells_the_page(text):
    assert len(text) / 2 < len(render_markdown(text)) < 5 * len(text)


def test_a_files_front_matter_is_not_a_heading_and_an_unclosed_comment_hides_nothing():
    page = LexborHTMLParser(render_markdown("---\nstatus: new\n---\nOne\nline\n\n<!-- Two", is_file=True))
    assert page.css_first("pre").text() == "status: new\n"
    assert not page.css("h4, br")
    assert "Two" in page.text()

import pytest

from lore_pipelines.vault.links import find_linked_names


@pytest.mark.parametrize(
    "text",
    [
        "见[[PRJ-1 硬排]]的报价",
        "[[PRJ-1 硬排|the bar]]",
        "[[Projects/2026/PRJ-1 硬排.md#Price#Copper]]",
        "[[PRJ-1 硬排#^4f22e2|A/B]]",
        "[[ PRJ-1\u3000硬排 ]]",
        "| a | b |\n|---|---|\n| [[PRJ-1 硬排\\|bar]] | 2 |",
        "- today\n\t- later\n\t\t- [[PRJ-1 硬排]]",
        "- today\n\n    [[PRJ-1 硬排]]",
        "> [!todo]\n> [[PRJ-1 硬排]]",
        '---\nproject: "[[PRJ-1 硬排]]"\n---\ntext',
        "[^1]: [[PRJ-1 硬排]]",
        "%% [[PRJ-1 硬排]] %%",
        "- a stray ` here\n- [[PRJ-1 硬排]] and ` there",
        "[[never closed [[PRJ-1 硬排]]",
        "[[[PRJ-1 硬排]]]",
        "[bar](obsidian://open?vault=Work&file=Jobs%2FPRJ-1%20硬排%23Price)",
        "$5 for [[PRJ-1 硬排]] or $6",
        "Done\\![[PRJ-1 硬排]]",
        "```\ncode\n```\n[[PRJ-1 硬排]]",
        "`<!--` opens a comment\n\n[[PRJ-1 硬排]]\n\n`-->` closes it",
        "<details>\n[[PRJ-1 硬排]]\n</details>",
        "<!-- [[A]] --> [[PRJ-1 硬排]]",
    ],
)
def test_a_link_names_its_target_without_folder_heading_or_display_text(text):
    assert find_linked_names(text) == ["PRJ-1 硬排"]


@pytest.mark.parametrize(
    "text",
    [
        "![[drawing.png]]",
        "`[[A]]` and ``a ` [[B]]``",
        "```bash\nif [[ -f a ]]; then\n```",
        "~~~\n[[A]]",
        "````\n```\n[[A]]\n```\n````",
        "- item\n  ```\n  [[A]]\n  ```",
        "> ```\n> [[A]]\n> ```",
        "text\n\n    [[A]]",
        "\\[[A]] \\[\\[B]]",
        "<!-- a\n\n[[A]] -->",
        "<code>[[A]]</code> $$[[1]]$$",
        "[[#A heading here]] [[]] [[ |x]]",
        "[[A\nB]]",
    ],
)
def test_embeds_code_and_escapes_are_not_links(text):
    assert find_linked_names(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "See [the bar](Projects/PRJ-1%20%E7%A1%AC%E6%8E%92.md).",
        "[x](<../Projects/PRJ-1 硬排.md#Price>)",
        '[x](PRJ-1%20硬排.md#^4f22e2 "Title")',
        "[x](/Projects/PRJ-1%20硬排)",
        "[![a](bar.png)](PRJ-1%20硬排.MD)",
        "| [x](PRJ-1%20硬排.md) | 2 |",
        "[the bar][1]\n\n[1]: <Projects/PRJ-1 硬排.md>\n[2]: Unused.md",
        "[[PRJ-1 硬排]](see below)",
    ],
)
def test_a_markdown_link_names_its_target_too(text):
    assert find_linked_names(text) == ["PRJ-1 硬排"]


@pytest.mark.parametrize(
    "text",
    [
        "![a](A.md) ![b](<B 1.png>)",
        "[a](https://example.com/A.md) [b](www.example.com) [c](//host/A) [d](mailto:a@example.com)",
        "[a](quote.pdf) [b](files/drawing%202.STEP#page=2) [c](C:\\files\\A.md)",
        "[a](#Heading) [b]() [c](Projects/) [d](..)",
        "`[a](A.md)` \\[b](B.md) <!-- [c](C.md) -->\n\n```\n[d](D.md)\n```",
        "- [x] done[^1]\n\n[^1]: Anna",
    ],
)
def test_pictures_web_links_other_files_and_code_are_no_markdown_links_to_notes(text):
    assert find_linked_names(text) == []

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

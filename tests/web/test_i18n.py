from pathlib import Path
from string import Formatter

import pytest
from jinja2.ext import extract_from_ast

from lore_pipelines import web
from lore_pipelines.web.i18n import choose_language, load_language
from lore_pipelines.web.renderer import load_templates

EN, ZH = load_language("en"), load_language("zh")


def list_slots(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name}


def test_every_phrase_of_the_templates_is_translated_and_no_other():
    templates = load_templates("en")
    sources = (path.read_text(encoding="utf-8") for path in Path(web.__file__).parent.rglob("*.html"))
    calls = (call for source in sources for call in extract_from_ast(templates.parse(source), ["_"], False))
    used = {phrase for _, _, (phrase, *_) in calls}
    assert used == ZH.phrases.keys() >= EN.phrases.keys()
    for english, chinese in ZH.phrases.items():
        assert list_slots(english) == list_slots(chinese), english


def test_a_wording_uses_only_the_slots_of_its_pattern():
    for pattern, wording in (*EN.sentences, *ZH.sentences):
        assert list_slots(wording) <= pattern.groupindex.keys(), wording


@pytest.mark.parametrize(
    ("said", "chinese"),
    [
        (
            "You wrote on 2026-03-04 that it is due then. The thread has gone past 2026-03-01.",
            "你在 2026年3月4日的邮件中提出了这个期限。会话已过了 2026年3月1日这个期限。",
        ),
        (
            'It starts this Matter. Its Project: "P-1" in the subject; "{0}" in the attachment name.',
            "这封邮件是该事项的开端。项目依据：主题中的“P-1”；附件名中的“{0}”。",
        ),
        ("Status: waiting for customer (was new)", "状态：等待客户（原为未开始）"),
        ("Review it again: the author has answered.", "作者已回复，请再次评审。"),
        ("large, often changed", "体量大、改动频繁"),
        ("Ann said so. Twice, in fact.", "Ann said so. Twice, in fact."),
    ],
)
def test_stored_reasons_are_retold_and_a_persons_own_words_are_not(said, chinese):
    assert ZH.retell(said) == chinese


def test_values_are_escaped_and_counted():
    assert EN.say("`a` {n} {x}", n=1200, x="<b>`c`") == "<code>a</code> 1,200 &lt;b&gt;`c`"
    assert [EN.say("{n} mails", n=n) for n in (1, 2)] == ["1 mail", "2 mails"]


def test_the_choice_of_a_person_outranks_that_of_their_browser():
    cases = [(None, "fr, zh-TW;q=0.9, en;q=0.8"), ("en", "zh-CN"), ("../en", "")]
    assert [choose_language(*case).code for case in cases] == ["zh", "en", "en"]

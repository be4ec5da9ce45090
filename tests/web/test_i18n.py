"""The catalogs, and how pages word reasons, terms, dates and numbers."""

import ast
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from importlib import import_module
from pathlib import Path

import pytest

import lore_pipelines
from lore_pipelines.decisions import reasons as decisions
from lore_pipelines.matters import reasons as matters
from lore_pipelines.matters.enums import to_term
from lore_pipelines.projects import reasons as projects
from lore_pipelines.text.reasons import CLAUSES, ITEMS, SENTENCES, WORDINGS, Reason, Term, join, phrase
from lore_pipelines.triage import reasons as triage
from lore_pipelines.web.catalogs import extract_messages
from lore_pipelines.web.i18n import LANGUAGES, choose_language, load_language, read_catalog
from lore_pipelines.web.renderer import load_templates

PACKAGE = Path(lore_pipelines.__file__).parent
EN, ZH = load_language("en"), load_language("zh")

# The parameters that translations leave out: English words, and numbers that no page shows.
UNTRANSLATABLE = {
    "decisions.eroding": {"{noun}"},
    "decisions.reviewed": {"{review}"},
    "matters.task_cancelled": {"{id}"},
    "matters.task_changed": {"{id}", "{changes}"},
    "matters.document_removed": {"{id}"},
}


def index(catalog):
    return {(message.context, message.id): message for message in catalog if message.id}


def list_forms(text):
    return [text] if isinstance(text, str) else list(text)


def list_placeholders(text):
    return set(re.findall(r"%\(\w+\)s|%|\{[^}]*\}", text))


@pytest.fixture(scope="module")
def messages():
    return index(extract_messages())


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_catalog_has_nothing_fuzzy_obsolete_or_empty(messages, code):
    catalog = read_catalog(code)
    assert not catalog.obsolete
    assert index(catalog).keys() - messages.keys() == set(), "Run `make format`."
    assert [
        key for key, each in index(catalog).items() if each.fuzzy or not all(list_forms(each.string))
    ] == []


@pytest.mark.parametrize("code", LANGUAGES[1:])
def test_every_message_is_translated_with_the_placeholders_of_the_english_page(messages, code):
    translated, reworded = index(read_catalog(code)), index(read_catalog("en"))
    assert messages.keys() - translated.keys() == set(), "Run `make format`, and translate these."
    for key, message in translated.items():
        english = list_placeholders(list_forms(message.id)[-1])
        shown = list_placeholders(reworded[key].string) if key in reworded else english
        assert shown <= english, key
        for form in list_forms(message.string):
            assert list_placeholders(form) == shown - UNTRANSLATABLE.get(message.context, set()), key


def test_every_declared_reason_and_every_phrase_is_extracted(messages):
    for file in PACKAGE.glob("*/reasons.py"):
        import_module(f"lore_pipelines.{file.parent.name}.reasons")
    assert WORDINGS.keys() <= {context for context, _ in messages}
    # The checklists' questions are no literals: they are extracted from their JSON files.
    for file in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("coverage/*.py")):
        for call in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "phrase":
                assert (None, ast.literal_eval(call.args[0])) in messages, file
                named = {f"{{{each.arg}}}" for each in call.keywords}
                assert named == list_placeholders(call.args[0].value), file


@pytest.mark.parametrize(
    ("reason", "english", "chinese"),
    [
        (
            join(
                [matters.DUE.by_user(day=date(2026, 3, 4)), matters.DEADLINE_PASSED(day=date(2026, 3, 1))],
                SENTENCES,
            ),
            "You gave this date on 4 Mar 2026. The thread has gone past 1 Mar 2026.",
            "你在 2026年3月4日的邮件中提出了这个期限。会话已过了 2026年3月1日这个期限。",
        ),
        (
            matters.STARTS_MATTER(
                evidence=join(
                    [projects.NAMED(words="{0} %s", place=Term("subject")), projects.CORRECTED()], CLAUSES
                )
            ),
            'It starts this Matter. Its Project is known from "{0} %s" in the subject; your correction.',
            "这封邮件是该事项的开端。项目依据：主题中的“{0} %s”；你的更正。",
        ),
        (
            matters.STATUS_CHANGED(now=to_term("waiting_customer"), was=to_term("new")),
            "Status: waiting for customer (was new)",
            "状态：等待客户（原为未开始）",
        ),
        (
            join([decisions.LARGE(), decisions.OFTEN_CHANGED()], ITEMS),
            "large, often changed",
            "体量大、改动频繁",
        ),
        (triage.ACTIVE(count=1), "active 1 day ago", "1 天前有动态"),
        (triage.ACTIVE(count=2), "active 2 days ago", "2 天前有动态"),
        (phrase("The token is wrong"), "The token is wrong", "令牌不正确"),
        (Reason("Review it."), "Review it.", "Review it."),
        (matters.CREATED(title="Review it."), "Created: Review it.", "创建事项：Review it."),
    ],
)
def test_reasons_are_translated_and_a_persons_own_words_are_not(reason, english, chinese):
    assert (EN.translate(reason), ZH.translate(reason)) == (english, chinese)


def test_values_are_escaped_and_counted():
    page = load_templates("en").from_string('{{ _("`a` %(n)s %(x)s", n=1200 | number, x=x) }}')
    assert page.render(x="<b>`c` %s %(n)s {n}") == "<code>a</code> 1,200 &lt;b&gt;`c` %s %(n)s {n}"
    count = '{% for n in [1, 2] %}{{ ngettext("%(n)s mail", "%(n)s mails", n, n=n) }};{% endfor %}'
    assert load_templates("en").from_string(count).render() == "1 mail;2 mails;"
    assert load_templates("zh").from_string(count).render() == "1 封邮件;2 封邮件;"


def test_concurrent_requests_keep_their_own_languages(connect, home):
    clients = {code: connect(home, code) for code in LANGUAGES}
    alone = {code: client.get("/matters/M-9").text for code, client in clients.items()}
    assert len(set(alone.values())) == len(LANGUAGES)
    asked = LANGUAGES * 20
    with ThreadPoolExecutor(8) as pool:
        pages = list(pool.map(lambda code: clients[code].get("/matters/M-9").text, asked))
    assert pages == [alone[code] for code in asked]


def test_the_choice_of_a_person_outranks_that_of_their_browser():
    cases = [(None, "fr, zh-TW;q=0.9, en;q=0.8"), ("en", "zh-CN"), ("../en", "")]
    assert [choose_language(*case).code for case in cases] == ["zh", "en", "en"]

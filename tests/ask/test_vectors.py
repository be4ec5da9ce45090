"""Passage vectors. The tiny encoder's vectors mean nothing, so only the slow tests ask about meaning."""

import shutil
from email.message import EmailMessage

import pytest

from lore_pipelines.ask import encoding
from lore_pipelines.catalog.ask import ask
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.progress import report_in_lines, track, watch_progress
from lore_pipelines.search.queries import Filters

MAIL = {
    "Jan": "We have to scrap the whole batch because the coating peels off.",
    "Feb": "The invoice was paid by bank transfer this morning.",
    "Mar": "样品下周三用顺丰寄出，请注意查收。",
}


@pytest.fixture
def receive(add, tmp_path):
    folder = tmp_path / "inbox"
    folder.mkdir()

    def write(month, text):
        message = EmailMessage()
        message["From"], message["Subject"] = f"{month}@a.example", "News"
        message["Date"] = f"5 {month} 2026 10:00 +0000"
        message.set_content(text)
        (folder / f"{len(list(folder.iterdir()))}.eml").write_bytes(bytes(message))

    for month, text in MAIL.items():
        write(month, text)
    add("mail", folder)
    return write


@pytest.fixture
def encoded(tiny_encoder, monkeypatch):
    """The texts that went through the encoder, in order."""
    texts, run = [], Encoder.encode_uncached
    monkeypatch.setattr(Encoder, "encode_uncached", lambda self, new: texts.extend(new) or run(self, new))
    return texts


def get_share(home):
    return ask(home, "invoice").coverage.share


def test_sync_encodes_nothing_and_enrich_encodes_each_text_once_newest_first(home, lore, receive, encoded):
    lore("sync")
    assert "the meaning of 0%" in lore.call("ask", "invoice").out
    assert encoded == []
    report = lore("enrich", "passages")["passages"]
    assert encoded == ["News", *reversed(MAIL.values())]
    assert report == {"encoder": "ready", "total": 6, "encoded": 4, "months_left": 0}
    assert lore.sql("SELECT count(*) AS n, max(octet_length(vector)) AS size FROM passage_vectors") == [
        {"n": 6, "size": 384}
    ]

    receive("Feb", "A second invoice follows in a week.")
    lore("sync")
    assert get_share(home) == 0.75
    encoded.clear()
    lore("enrich", "passages")
    assert encoded == ["A second invoice follows in a week."]
    assert get_share(home) == 1


def test_an_interrupted_run_keeps_its_work_and_ask_works_meanwhile(home, lore, receive, encoded, monkeypatch):
    lore("sync")
    monkeypatch.setattr(encoding, "_TEXTS_PER_WRITE", 1)
    pack = encoding.pack_vector

    def pack_two(vector):
        if len(encoded) > 2:
            raise KeyboardInterrupt
        return pack(vector)

    with monkeypatch.context() as patch:
        patch.setattr(encoding, "pack_vector", pack_two)
        assert lore.call("enrich", "passages").status == 130
    findings = ask(home, "Was the invoice paid?")
    assert (findings.passages[0].quote, findings.coverage.share) == (MAIL["Feb"], 0.333)
    encoded.clear()
    lore("enrich", "passages")
    assert encoded == [MAIL["Feb"], MAIL["Jan"]]


def test_a_rebuilt_index_keeps_its_vectors_and_lost_vectors_are_made_again(home, lore, receive, encoded):
    assert lore("run")["enrich"]["passages"]["total"] == 6
    lore("rebuild")
    assert get_share(home) == 1
    assert lore("enrich", "passages")["passages"]["encoded"] == 0
    shutil.rmtree(home.root / "vectors")
    assert get_share(home) == 0
    assert lore("enrich", "passages")["passages"]["encoded"] == 4


def test_a_limited_or_dry_run_encodes_no_passage_and_says_what_is_left(lore, receive, encoded):
    lore("sync")
    assert lore("enrich", "all", "--dry-run")["passages"]["months_left"] == 3
    assert "Months still to encode: 3" in lore.call("enrich", "all", "--max-items", "1").out
    assert lore("enrich", "passages", "--since", "2026-02-01")["passages"]["months_left"] == 1
    assert lore.call("enrich", "passages", "--force").status == 2


def test_without_the_encoder_passages_cannot_be_enriched_but_all_can(lore, receive):
    assert lore("run")["enrich"]["passages"]["encoder"] == "not_fetched"
    outcome = lore.call("-J", "enrich", "passages")
    assert (outcome.status, outcome.error["suggestion"]) == (3, "Run `lore models fetch`.")


def test_a_log_gets_the_time_left_by_the_amount_of_work(monkeypatch):
    lines, clock = [], iter([0, 60, 70, 600, 600])
    monkeypatch.setattr("lore_pipelines.progress.time.monotonic", lambda: next(clock))
    with watch_progress(report_in_lines(lines.append)):
        list(track("abc", "vectors", sizes=[100, 10, 890]))
    assert lines == ["vectors: 100 of 1,000, about 9 min left"]


@pytest.mark.slow
def test_a_question_finds_its_meaning_in_other_words_and_in_the_other_language(
    home, lore, receive, real_encoder
):
    lore("sync")
    lore("enrich", "passages")
    for question, month in [
        ("Why must those parts be thrown away?", "Jan"),
        ("发票付款了吗？", "Feb"),
        ("When will the samples be sent?", "Mar"),
    ]:
        assert ask(home, question).passages[0].quote == MAIL[month]
    assert ask(home, "发票付款了吗？", Filters(author="Jan"), closest=True).passages[0].quote == MAIL["Jan"]
    assert ask(home, "Which planet has the most moons?").passages == ()

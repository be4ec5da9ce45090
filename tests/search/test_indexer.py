import random
from collections import Counter
from zipfile import ZipFile

import pyarrow as pa
import pytest

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.search.indexer import count_entries, update_index
from lore_pipelines.search.queries import Filters, list_entries, search_index
from lore_pipelines.search.section import Card, Entry, KeyedSection, Label
from lore_pipelines.search.shards import list_shards
from tests.upgrades.freeze import HOMES

WORDS = ["burr", "tin", "copper", "seal", "报价"]


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr("lore_pipelines.search.shards._SIZE", 8)
    monkeypatch.setattr("lore_pipelines.search.shards._LEAST", 3)
    monkeypatch.setattr("lore_pipelines.search.ranking._MANY", 3)
    monkeypatch.setattr("lore_pipelines.search.ranking._SAMPLE", 3)
    monkeypatch.setattr("lore_pipelines.search.ranking._MAX_RANKED", 5)


def fill(home, version=1, **sections):
    """Updates sections that are given as {key: contents}, and returns the keys that were read."""
    read = []

    def define(name, owned):
        def list_keys(*_):
            return pa.table({"key": list(owned), "digest": [hash_values(each) for each in owned.values()]})

        def read_keys(_home, _partition, keys):
            read.extend(keys)
            return [(key, content) for key in owned if key in keys for content in owned[key]]

        fingerprints = {"all": hash_values(owned)} if owned else {}
        return KeyedSection(name, (), lambda _: fingerprints, list_keys, read_keys, version)

    update_index(home, [define(name, owned) for name, owned in sections.items()])
    return sorted(read)


def find(home, query, limit=1000, **filters):
    return [result.id for result in search_index(home, query, Filters(**filters), limit)]


def test_only_the_keys_that_changed_are_read_and_written(home):
    def list_numbers():
        with home.index.connect() as connection:
            return dict(connection.execute("SELECT id, number FROM entries"))

    mail = {id: [Entry("mail", id, "", "burr"), Card("note", id, "old")] for id in "abcd"}
    assert fill(home, mail=mail) == [*"abcd"]
    before = list_numbers()
    del mail["a"]
    mail["b"][1] = Card("note", "b", "new")
    mail["c"][0] = Entry("mail", "c", "", "tin")
    assert fill(home, mail=mail) == ["b", "c"]
    assert [id for id, number in list_numbers().items() if number != before[id]] == ["c"]
    assert home.index.list_cards("note") == ["new", "old", "old"]
    assert fill(home, version=2, mail=mail) == [*"bcd"]


def test_a_damaged_list_of_keys_makes_the_slice_be_read_again(home):
    mail = {id: [Entry("mail", id, "", "burr")] for id in "abc"}
    fill(home, mail=mail)
    with home.index.update() as connection:
        connection.execute("UPDATE slice_keys SET listing = substr(listing, 1, 200)")
    del mail["a"]
    assert fill(home, mail=mail) == ["b", "c"]
    assert sorted(find(home, "burr")) == ["b", "c"]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_a_search_finds_exactly_what_has_its_words(home, small_shards, seed):
    draw, entries, labels = random.Random(seed), {}, {}
    for _ in range(12):
        for id in map(str, draw.sample(range(40), draw.choice([1, 2, 15]))):
            text, quoted = (" ".join(draw.sample(WORDS, draw.randrange(3))) for _ in range(2))
            entries[id] = Entry(draw.choice(["mail", "issue"]), id, "", text, quoted=quoted)
            labels[str(draw.randrange(40))] = draw.choice("AB")
            draw.choice([entries, labels, {}, {}]).pop(str(draw.randrange(40)), None)
        fill(
            home,
            items={id: [entry] for id, entry in entries.items()},
            labels={id: [Label(id, name)] for id, name in labels.items()},
        )
        assert count_entries(home) == Counter(entry.kind for entry in entries.values())
        for words in ([draw.choice(WORDS)], draw.sample(WORDS, 2), draw.sample(WORDS, 3)):
            having = {id for id, e in entries.items() if {*words} <= {*f"{e.text} {e.quoted}".split()}}
            query = " ".join(words)
            assert sorted(find(home, query)) == sorted(having)
            assert {*find(home, query, kinds=["mail"])} == {i for i in having if entries[i].kind == "mail"}
            selected = {id for id in having if labels.get(id) == "A" or id == "7"}
            assert {*find(home, query, label="A", ids=["7"])} == selected
            assert len(find(home, query, 2, label="A", ids=["7"])) == min(2, len(selected))
    with home.index.connect() as connection:
        shards = list_shards(connection)
        indexed = [row for each in shards for row in connection.execute(f"SELECT rowid FROM {each.table}")]
        assert sorted(indexed) == connection.execute("SELECT number FROM chunks ORDER BY 1").fetchall()
    assert len(shards) > 3


def test_a_common_word_is_looked_for_in_older_shards_only_while_results_are_missing(home, small_shards):
    mail = {str(number): [Entry("mail", str(number), "", "a seal ring")] for number in range(30)}
    fill(home, mail={"old": [Entry("mail", "old", "seal", "seal")], **mail})
    assert find(home, "seal", limit=2) == ["29", "28"]
    assert find(home, "seal", limit=2, ids=["old"]) == ["old"]
    assert len(find(home, "seal", limit=31)) == 31


def test_the_index_of_the_first_release_answers_before_any_sync(tmp_path):
    with ZipFile(HOMES / "0.1.0.zip") as archive:
        archive.extractall(tmp_path / "old")
    home = Home.open(tmp_path / "old")
    assert len(find(home, "plating")) == 1
    assert count_entries(home)["mail"] == list_entries(home, Filters(["mail"]), 1)[1]
    (card, *_) = [card for card in home.index.list_cards("project") if card["communication_ids"]]
    labelled, _ = list_entries(home, Filters(label=card["code"]), 99)
    assert {entry.id for entry in labelled} == {*card["communication_ids"]}

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.mail.records import ThreadClues
from lore_pipelines.mail.threads.clues import parse_subject
from lore_pipelines.mail.threads.membership import ThreadEdit, compute_threads

ROOT_INDEX = "01" * 22


def mail(id, day, subject="RFQ", *, after="", by="ann", to="me", index=None, bichon="", message_id=None):
    sent_at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
    marks = parse_subject(subject)
    ancestors, conversations = tuple(after.split()), tuple(bichon.split())
    return ThreadClues(
        id, sent_at, message_id or id, *marks, ancestors, index, conversations, by, (to,), None
    )


def thread(*messages, edits=()):
    return {member.communication_id: member for member in compute_threads(messages, edits)}


def group(members):
    threads = {}
    for id, member in members.items():
        threads[member.thread_id] = threads.get(member.thread_id, "") + id
    return sorted(threads.values())


@pytest.mark.parametrize(
    "subject",
    [
        "回复：Bus bar",
        "答复: 转发: bus  bar",
        "AW: [users] Re: Bus bar",
        "[EXT] RE[2]: Bus bar",
        "回复：Bus bar(Internet mail)",
        "【外部】回复 ：Ｂus bar",
    ],
)
def test_reply_prefixes_and_list_tags_are_not_part_of_the_topic(subject):
    assert parse_subject(subject)[:2] == ("bus bar", True)


def test_a_project_code_in_brackets_is_part_of_the_topic():
    assert parse_subject("Re: [PRJ-26-01] Samples")[0] != parse_subject("Re: [PRJ-26-02] Samples")[0]


def test_replies_to_a_missing_message_share_a_thread_and_join_it_when_it_arrives():
    replies = [mail("b", 40, after="a"), mail("c", 41, after="a")]
    assert group(thread(*replies)) == ["bc"]
    members = thread(*replies, mail("a", 1))
    assert group(members) == ["abc"]
    assert (members["c"].parent_id, members["c"].method, members["c"].strength) == ("a", "headers", "strong")


def test_equal_bichon_threads_join_and_different_ones_never_separate():
    members = thread(
        mail("a", 1, bichon="7"), mail("b", 2, "Other", bichon="7"), mail("c", 3, after="b", bichon="8")
    )
    assert group(members) == ["abc"]
    assert (members["b"].method, members["c"].method) == ("bichon", "headers")


def test_an_outlook_reply_without_references_joins_by_thread_index():
    members = thread(mail("a", 1, index=ROOT_INDEX), mail("b", 2, "Changed", index=ROOT_INDEX + "02" * 5))
    assert (members["b"].parent_id, members["b"].method) == ("a", "thread_index")


def test_a_reply_without_headers_joins_weakly_by_subject_participants_and_time():
    members = thread(mail("a", 1), mail("b", 3, "回复：RFQ", by="me", to="ann"))
    assert (members["b"].parent_id, members["b"].method, members["b"].strength) == ("a", "subject", "weak")


@pytest.mark.parametrize(
    "second",
    [
        mail("b", 2),
        mail("b", 2, "Re: RFQ", by="bob"),
        mail("b", 2, "Re: RFQ", by="me", to="bob"),
        mail("b", 60, "Re: RFQ", by="me", to="ann"),
        mail("b", 2, "Re: RFQ", by="me", to="ann", after="elsewhere"),
        mail("b", 2, "Invoice", message_id="a"),
    ],
    ids=[
        "no reply",
        "another customer",
        "to another customer",
        "too late",
        "has headers",
        "reused Message-ID",
    ],
)
def test_unrelated_mail_is_not_joined(second):
    assert group(thread(mail("a", 1), second)) == ["a", "b"]


def test_a_long_gap_weakens_the_link_and_leaves_the_thread_whole():
    members = thread(mail("a", 1), mail("b", 200, after="a"), mail("c", 201, after="b a"))
    assert group(members) == ["abc"]
    assert [(members[id].strength, members[id].drift) for id in "bc"] == [
        ("weak", "long_gap"),
        ("strong", None),
    ]


def test_a_split_takes_the_replies_along_and_weakens_later_links():
    messages = [mail("a", 1), mail("b", 2, after="a"), mail("c", 3, after="b a"), mail("d", 4, after="c b a")]
    members = thread(*messages, mail("e", 5, after="b a"), edits=[ThreadEdit("c", True, None)])
    assert group(members) == ["abe", "cd"]
    assert [members[id].drift for id in "bde"] == [None, "split", "split"]


def test_a_join_survives_the_late_arrival_of_an_earlier_parent():
    messages = [mail("a", 1, "One"), mail("b", 2, "Two"), mail("c", 3, "Two", after="b")]
    assert group(thread(*messages, edits=[ThreadEdit("c", False, "a")])) == ["abc"]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.lists(st.sampled_from("abcdefxy"), max_size=3)), max_size=6),
    st.randoms(),
)
def test_threads_are_the_groups_that_headers_connect_in_any_order_even_with_circles(shapes, random):
    messages = [
        mail(id, day, id, after=" ".join(after)) for id, (day, after) in zip("abcdef", shapes, strict=False)
    ]
    expected = []
    for message in messages:
        ids = {message.message_id, *message.ancestors}
        expected = [other for other in expected if not other & ids] + [
            ids.union(*(o for o in expected if o & ids))
        ]

    members = thread(*messages)

    assert {frozenset(ids) for ids in group(members)} == {frozenset(ids & set(members)) for ids in expected}
    assert thread(*random.sample(messages, len(messages))) == members

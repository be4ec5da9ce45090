"""`ask` by words alone, which is all that a home without the encoder has."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.ask.findings import Fit
from lore_pipelines.ask.windows import cut_windows
from lore_pipelines.catalog.ask import ask
from lore_pipelines.search.queries import Filters
from lore_pipelines.search.section import REVERT_CARD, Card, Entry, Post, Standing
from tests.search.test_indexer import fill

OTHERS = [
    Entry("mail", f"other-{place}", subject, text)
    for place, (subject, text) in enumerate(
        [
            ("Lunch", "The canteen is closed on Friday."),
            ("Holiday", "Our plant is closed for the first week of October."),
            ("假期", "工厂十月第一周放假。"),
            ("Parking", "Visitors park behind the gate."),
        ]
    )
]


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def index(home, *contents):
    fill(home, all={str(place): [each] for place, each in enumerate([*OTHERS, *contents])})


def find(home, question, **filters):
    return [each.id for each in ask(home, question, Filters(**filters)).passages]


def test_a_question_needs_neither_all_its_words_nor_their_endings(home):
    text = (
        "Thanks for waiting.\n\n"
        + "We met on Monday and talked. " * 30
        + "We dropped nickel\nplating as it flaked."
    )
    index(home, Entry("mail", "a", "Finish", text, "Li <li@a.example>", day(2)))
    findings = ask(home, "Why did they drop the nickel plate finish back then?")
    (passage,) = findings.passages
    assert (passage.id, passage.author, passage.date[:10]) == ("a", "Li <li@a.example>", "2026-03-02")
    assert passage.quote.endswith("We dropped nickel\nplating as it flaked.")
    assert passage.quote in text
    assert len(passage.quote) < 400
    assert not findings.coverage.encoder


@pytest.mark.parametrize("question", ["软铜排的镀层是什么？", "軟銅排的鍍層是什麼？"])
def test_traditional_and_simplified_characters_find_each_other(home, question):
    index(home, Entry("mail", "t", "", "軟銅排鍍層為錫。"), Entry("mail", "s", "", "软铜排镀层为镍。"))
    passages = ask(home, question).passages
    assert {each.quote for each in passages} == {"軟銅排鍍層為錫。", "软铜排镀层为镍。"}
    assert passages[0].score == passages[1].score


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("BB-4471-02", "BB-4471-02A"),
        ("BB-4471-02", "图号BB–4471–02A已发"),
        ("BB-4471-02", "BB447102"),
        ("KS400", "KS-400"),
        ("4500123456", "PO4500123456"),
        ("4500123456", "订单PO4500123456已下"),
        ("PO4500123456", "PO 4500123456"),
    ],
)
def test_a_part_number_finds_its_longer_forms(home, asked, written):
    near = Entry("mail", "near", "Price", "The price of BB-4471-03 and PO4500123457 is 9.")
    index(home, near, Entry("mail", "right", "Offer", f"We ask 12 for {written}."))
    assert find(home, asked)[0] == find(home, f"What is the price of {asked}?")[0] == "right"


def test_a_note_deep_in_a_thread_is_quoted_with_its_own_author_and_link(home):
    posts = [
        Post(f"Still thinking, day {n}.", "ann", day(n), f"https://x.example/1#{n}") for n in range(1, 9)
    ]
    posts[5] = Post("Redis lost sessions on restart.", "bob", day(6), "https://x.example/1#6", "store.py")
    index(home, Entry("issue", "shop#1", "Storage", "Where?", "ann", day(1), posts=tuple(posts)))
    (passage,) = ask(home, "What happens to sessions on a restart?").passages
    assert (passage.id, passage.author, passage.url) == ("shop#1", "bob", "https://x.example/1#6")
    assert (passage.date[:10], passage.place) == ("2026-03-06", "store.py")


STORY = [
    Entry("issue", "shop#1", "Carts vanish", "Carts vanish when the server restarts.", story=("shop!2",)),
    Entry("mr", "shop!2", "Use Postgres", "Memory was the wrong place.", standing=Standing.IN_FORCE),
    Entry(
        "commit",
        "c0ffee",
        "Keep carts on disk",
        "Signed-off-by: Ann",
        story=("shop!2",),
        standing=Standing.IN_FORCE,
    ),
]


def test_an_issue_its_request_and_its_commit_are_one_story_led_by_what_settled_it(home):
    index(home, *STORY[:2])
    (passage,) = ask(home, "How did we fix that carts vanish overnight after a deploy?").passages
    assert (passage.id, [each.id for each in passage.story]) == ("shop!2", ["shop#1"])
    index(home, *STORY)
    (passage,) = ask(home, "When do carts vanish?").passages
    assert passage.id == "shop#1"
    assert {each.id: each.quote for each in passage.story}["c0ffee"] == "Keep carts on disk"


def test_a_filter_also_keeps_out_the_rest_of_a_story(home):
    index(home, *STORY)
    (passage,) = ask(home, "Why do carts vanish?", Filters(["issue"])).passages
    assert (passage.id, passage.story) == ("shop#1", ())


def test_what_is_in_force_comes_before_what_it_replaced_which_is_marked(home):
    old = Entry(
        "decision",
        "DEC-1",
        "Queue",
        "Our queue is Rabbit.",
        standing=Standing.SUPERSEDED,
        replaced_by="DEC-2",
    )
    index(
        home, old, Entry("decision", "DEC-2", "Move to Kafka", "It can replay.", standing=Standing.IN_FORCE)
    )
    new, replaced = ask(home, "Which queue do we have?").passages
    assert (new.id, replaced.id, replaced.standing, replaced.replaced_by) == (
        "DEC-2",
        "DEC-1",
        "superseded",
        "DEC-2",
    )


def test_a_merged_request_that_a_commit_undid_is_marked(home, lore):
    index(home, *STORY[:2], Card(REVERT_CARD, "shop!2", "dead" * 10))
    assert "Reverted by deaddeadde" in lore.call("ask", "Why use Postgres?").out


def test_quoted_history_is_no_second_hit_but_is_found_if_the_original_is_missing(home):
    said = "The tooling costs 4,200 euros in all."
    replies = [
        Entry("mail", f"reply-{n}", "Re: Offer", "Thanks.", date=day(n), quoted=f"Li wrote:\n> {said}")
        for n in (3, 4)
    ]
    index(home, Entry("mail", "first", "Offer", said, date=day(2)), *replies)
    assert find(home, "What does the tooling cost?") == ["first"]
    index(home, *replies)
    (passage,) = ask(home, "What does the tooling cost?").passages
    assert (passage.id, passage.found_in) == ("reply-3", "quoted")


def test_when_nothing_fits_it_says_so_and_shows_the_closest_only_on_request(home, lore):
    index(home)
    question = "Why is Kerberos closed to contractors?"
    assert lore("ask", question)["passages"] == []
    shown = lore.call("ask", question).out
    assert "Nothing on record fits" in shown
    assert "Not on record anywhere: Kerberos, contractors" in shown
    closest = ask(home, question, closest=True)
    assert (closest.fit, len(closest.passages)) == (Fit.NONE, 2)


def test_another_part_is_no_answer_about_a_part_that_is_not_on_record(home):
    index(home, Entry("mail", "a", "", "The net unit price agreed for BB-4471-03 is 9 euros."))
    findings = ask(home, "What net unit price in euros was agreed for BB-4471-02?")
    assert (findings.passages, findings.unknown_words) == ((), ("BB-4471-02",))


def test_an_empty_home_says_that_nothing_was_read(lore):
    assert "has read nothing yet" in lore.call("ask", "Why?").out


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [(["?!"], "no words"), (["why " * 300], "at most 1000"), (["why", "-n", "101"], "at most 100")],
)
def test_a_question_outside_the_limits_is_refused(lore, arguments, problem):
    outcome = lore.call("-J", "ask", *arguments)
    assert (outcome.status, problem in outcome.error["message"]) == (2, True)


@pytest.mark.parametrize("extra", ['"', "NEAR(a b) OR *", "a:b ^c", "\ud83d", "½ ﬁ ①", "_ ー ・"])
def test_nothing_in_a_question_acts_as_syntax(home, extra):
    index(home)
    assert ask(home, f"canteen {extra}", closest=True).passages[0].id == "other-0"


@given(
    st.lists(
        st.sampled_from(["word", " ", "\n", "\n\n", ". ", "。", "铜排" * 40, "- ", "x" * 400, ", "])
    ).map("".join)
)
def test_windows_are_short_and_lose_nothing_of_the_text(text):
    windows = cut_windows(text, None)
    pieces = [[text[start:end] for start, end in window] for window in windows]
    assert "".join("".join(map("".join, pieces)).split()) == "".join(text.split())
    assert all(0 < len("".join(each).encode()) <= 320 for each in pieces)


def test_a_commit_that_gives_the_reason_leads_its_merge(home):
    facts = {"story": ("shop!9",), "standing": Standing.IN_FORCE}
    merge = Entry(
        "commit", "aa", "Merge pull request #9 from ann/rust", "Raise minimum Rust version", **facts
    )
    reason = "Older compilers quote batch files' arguments wrongly on Windows, which is a hole."
    index(home, merge, Entry("commit", "bb", "Raise the Rust version", reason, **facts))
    assert ask(home, "Why was the minimum Rust version raised?").passages[0].quote == reason


def test_a_cover_note_gives_way_to_its_attachment(home):
    index(
        home,
        Entry("mail", "a", "Enquiry", "See attached.", "Erik", attachments=(("rfq.xlsx", "400 clamps"),)),
    )
    (passage,) = ask(home, "What was in Erik's enquiry?").passages
    assert (passage.quote, passage.place) == ("400 clamps", "rfq.xlsx")


def test_a_forward_with_its_header_is_no_second_hit(home):
    said = "The helpdesk is on extension 4411."
    header = (
        "-----Original Message-----\nFrom: Kim\nSent: Monday at nine\nTo: Lee\nSubject: Helpdesk extension"
    )
    forward = Entry("mail", "fw", "FW: Helpdesk", "", quoted=f"{header}\n\n{said}")
    index(home, forward)
    assert [each.quote for each in ask(home, "Which extension has the helpdesk?").passages] == [said]
    index(home, forward, Entry("mail", "first", "Helpdesk", said))
    assert find(home, "Which extension has the helpdesk?") == ["first"]


def test_a_question_about_the_present_prefers_the_later_of_two_answers(home):
    old = Entry("note", "old", "", "The design review is on the 22nd.", date=day(1))
    index(
        home,
        old,
        Entry("note", "new", "", "Sorry, the room is taken. The design review is on the 28th.", date=day(5)),
    )
    assert find(home, "When was the design review?") == ["old", "new"]
    assert find(home, "When is the design review?") == ["new", "old"]


def test_an_unknown_chinese_name_is_pointed_out(home):
    index(home, Entry("mail", "a", "", "岚川的订单交货日期是一月十五日。"))
    assert ask(home, "岚川的订单交货日期是什么时候？").fit is Fit.GOOD
    findings = ask(home, "特斯拉的订单交货日期是什么时候？")
    assert (findings.fit, findings.unknown_words) == (Fit.WEAK, ("特斯拉",))


def test_what_is_far_behind_a_good_answer_is_shown_only_on_request(home):
    index(home, Entry("mail", "a", "", "Gate seven needs a badge and a helmet after dark."))
    question = "Which gate needs a badge and a helmet after dark?"
    assert find(home, question) == ["a"]
    assert [each.id for each in ask(home, question, closest=True).passages] == ["a", "other-3"]

import pytest

from lore_pipelines.mail.records import Drift, LinkMethod, LinkStrength, ThreadMember
from lore_pipelines.projects.matcher.hints import Decided, find_hints
from lore_pipelines.projects.matcher.scanner import Scanner
from lore_pipelines.projects.records import Place, Project, ProjectHint, Responsibility, Signal

A, B = "PRJ-26-1001", "PRJ-26-2002"
SCANNER = Scanner(
    [
        Project(
            A, "硬排", Responsibility.OWNED, company="Nordvik", strong_aliases=("Fjord",), variants=("NV-7",)
        ),
        Project(B, "软连接", Responsibility.OBSERVED, strong_aliases=("Polaris",), variants=("LC-8",)),
    ]
)


def thread(*messages, corrections=None, linked=None):
    """The hints of messages "0", "1", … of which each answers the one before."""
    members, mentions = [], []
    for number, message in enumerate(messages):
        parts = dict(message)
        strength, drift = parts.pop("strength", LinkStrength.STRONG), parts.pop("drift", None)
        link = (str(number - 1), LinkMethod.HEADERS, strength, drift) if number else (None,) * 4
        members.insert(0, ThreadMember(str(number), "0", *link, None))
        mentions += SCANNER.scan(str(number), {Place(place): text for place, text in parts.items()})
    hints = {
        h.communication_id: h
        for h in find_hints(
            members,
            mentions,
            Decided({id: (code,) if code else () for id, code in (corrections or {}).items()}, linked or {}),
        )
    }
    return [hints.get(str(number), ProjectHint(str(number))) for number in range(len(messages))]


def outcome(hint):
    return hint.project_code, hint.signal


@pytest.mark.parametrize(
    ("message", "signal"),
    [
        ({"subject": A, "text": "LC-8 Polaris", "attachment_name": f"{B}.pdf"}, Signal.CODE),
        ({"text": "PRJ-26-01001"}, Signal.VARIANT),
        ({"text": "NV-7 like Polaris"}, Signal.VARIANT),
        ({"text": "Fjord 软连接", "attachment_name": f"{B}.pdf"}, Signal.STRONG_ALIAS),
        ({"attachment_name": f"{A}.pdf", "quoted_history": B}, Signal.DOCUMENT),
        ({"text": "FYI", "quoted_history": A}, Signal.CODE),
    ],
)
def test_the_strongest_signal_decides_and_is_recorded(message, signal):
    assert outcome(thread(message)[0]) == (A, signal)


def test_people_outrank_every_signal():
    mail = {"subject": A}
    assert outcome(thread(mail, linked={"0": (B,)})[0]) == (B, Signal.CONFIRMED_LINK)
    assert outcome(thread(mail, linked={"0": (A,)}, corrections={"0": B})[0]) == (B, Signal.CORRECTION)
    assert outcome(thread(mail, corrections={"0": None})[0]) == (None, Signal.CORRECTION)


def test_weak_aliases_only_rank_candidates_and_a_company_does_nothing():
    weak, company = thread({"subject": "软连接", "text": "硬排"})[0], thread({"text": "Nordvik"})[0]
    assert outcome(weak) == (None, None)
    assert [candidate.code for candidate in weak.candidates] == [B, A]
    assert company == ProjectHint("0")


def test_several_projects_in_one_mail_are_ambiguous_and_so_is_a_bare_reply():
    for hint in thread({"subject": A, "text": "and PRJ-26-002002"}, {"text": "OK"}):
        assert (hint.project_code, hint.ambiguous_codes) == (None, (A, B))


def test_replies_inherit_down_strong_links():
    hints = thread({"text": A}, {"text": "OK", "quoted_history": f"{A} {B}"}, {"text": "Thanks"})
    assert list(map(outcome, hints)) == [(A, Signal.CODE), (A, Signal.THREAD), (A, Signal.THREAD)]


@pytest.mark.parametrize(
    "reply",
    [{"strength": LinkStrength.WEAK}, {"drift": Drift.LONG_GAP, "quoted_history": A}, {"drift": Drift.SPLIT}],
)
def test_a_weak_or_drifted_link_only_suggests(reply):
    _, hint, later = thread({"text": A}, reply, {"quoted_history": A})
    assert (hint.project_code, hint.candidates[0].code, later.project_code) == (None, A, None)


def test_a_new_code_in_a_reply_is_drift_and_the_thread_follows_it():
    hints = thread({"text": A}, {"text": A}, {"attachment_name": f"{B}.pdf"}, {"quoted_history": A})
    assert [(hint.project_code, hint.drift) for hint in hints] == [
        (A, None),
        (A, None),
        (B, Drift.NEW_PROJECT_CODE),
        (B, None),
    ]


def test_an_unknown_code_in_a_reply_stops_the_inheritance():
    _, hint = thread({"text": A}, {"text": "New: PRJ-26-3003", "quoted_history": A})
    assert (hint.project_code, hint.unknown_codes, hint.drift) == (
        None,
        ("PRJ-26-3003",),
        Drift.NEW_PROJECT_CODE,
    )


def test_a_correction_carries_to_replies_that_only_repeat_the_subject():
    hints = thread({"subject": A}, {"subject": f"Re: {A}"}, {"text": f"Now about {A}"}, corrections={"0": B})
    assert list(map(outcome, hints)) == [(B, Signal.CORRECTION), (B, Signal.THREAD), (A, Signal.CODE)]


def test_a_very_long_thread_inherits_to_its_end():
    assert thread({"text": A}, *[{}] * 3000)[-1].project_code == A


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"attachment_text": "Order for Fjord, our ref PRJ-26-7777"}, (A, Signal.DOCUMENT)),
        ({"attachment_text": B, "attachment_name": f"{A}.pdf"}, (A, Signal.DOCUMENT)),
        ({"attachment_text": f"{A} {B}", "quoted_history": A}, (A, Signal.CODE)),
        ({"attachment_text": f"{A} {B}"}, (None, Signal.DOCUMENT)),
        ({"attachment_text": A, "subject": "New part PRJ-26-7777"}, (None, None)),
    ],
)
def test_an_attachments_text_gives_the_project_if_nothing_plainer_does(message, expected):
    assert outcome(thread(message)[0]) == expected


def test_an_attached_list_leaves_a_reply_in_its_project_and_another_projects_document_does_not():
    hints = thread({"text": A}, {"attachment_text": f"{A} {B}"}, {"attachment_text": B})
    assert list(map(outcome, hints[1:])) == [(A, Signal.THREAD), (B, Signal.DOCUMENT)]

import pytest

from lore_pipelines.tracker.choices import states_choice, states_proposal


@pytest.mark.parametrize(
    "quote",
    [
        "We decided to keep the cork seal.",
        "Discussed at the workshop; use two bolts on the flange.",
        "Let's rename the valve module.",
        "Cork it is, then.",
        "Going with Viton.",
        "Closing as out of scope.",
        "We can leave it as is.",
        "Closing because the pump cannot run dry for long.",
        "决定采用软木密封圈。",
    ],
)
def test_a_quotation_that_says_what_is_to_be_done_states_a_choice(quote):
    assert states_choice(quote)


@pytest.mark.parametrize(
    "quote",
    [
        "Agreed, thanks!",
        "OK, let's do that.",
        "Thanks for catching that. We'll fix.",
        "Let's close this.",
        "But we will need a second seal on the shaft.",
        "Or else we will drop the flange altogether.",
        "I doubt that we decided to keep the cork seal.",
        "If the consensus is to drop the flange, I can do it.",
        "A seal is a seat belt for the pump.",
        "Discussed at the workshop; waiting for a proposal.",
        "Closing in favour of #12, as we won't keep two threads.",
        "Closing since #12 was merged and there is no leak.",
        "Let's stay on topic, please.",
    ],
)
def test_assent_argument_doubt_and_pointers_state_no_choice(quote):
    assert not states_choice(quote)


def test_a_proposal_has_to_name_a_course():
    assert states_proposal("I suggest a cork seal on the shaft.")
    assert not states_proposal("The cork seal is rather old.")
    assert not states_proposal("Drop the second flange bolt.")
    assert states_proposal("Drop the second flange bolt.", is_review=True)

from lore_pipelines.catalog.view_descriptions import describe_column, describe_view
from lore_pipelines.mail.records import COMMUNICATIONS


def test_a_column_has_the_description_of_the_column_that_it_shows():
    assert describe_column("communications", "sent_at") == COMMUNICATIONS.describe("sent_at") != ""
    assert describe_column("failures", "reason") == "What was wrong with it."
    assert describe_column("failures", "nothing") == ""
    assert describe_view("failures") == "One row per item that a stage could not handle when it last tried."

from lore_pipelines.catalog.sql import connect_views, read_views
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.catalog.view_descriptions import describe_column, describe_view
from lore_pipelines.mail.records import COMMUNICATIONS


def test_a_column_has_the_description_of_the_column_that_it_shows():
    assert describe_column("communications", "sent_at") == COMMUNICATIONS.describe("sent_at") != ""
    assert describe_column("failures", "reason") == "What was wrong with it."
    assert describe_column("failures", "nothing") == ""
    assert describe_view("failures") == "One row per item that a stage could not handle when it last tried."


def test_every_view_and_each_of_its_columns_is_described(home):
    with connect_views(home, " ".join(read_views())) as connection:
        columns = [(view, name) for view in read_views() for name in connection.table(view).columns]
    assert len(columns) > 400
    assert [column for column in columns if not describe_column(*column)] == []
    assert [view for view in read_views() if not describe_view(view)] == []


def test_every_column_of_the_lake_is_described():
    tables = [table for stage in STAGES for table in stage.tables]
    assert [
        (each.name, name) for each in tables for name in each.schema.names if not each.describe(name)
    ] == []

from datetime import date

import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.projects import edits
from lore_pipelines.projects.queries.projects import get_project, list_projects
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.projects.seeds.importer import import_seeds
from lore_pipelines.projects.store import record_correction


@pytest.fixture
def load(home):
    def load_rows(*rows, more="", encoding="utf-8-sig", delimiter=","):
        text = "\r\n".join(["code,title,status,responsibility" + (more and f",{more}"), *rows])
        home.seed_path.write_bytes(text.replace(",", delimiter).encode(encoding))
        return import_seeds(home, home.seed_path)

    return load_rows


def test_confirmed_rows_become_projects_as_chinese_excel_saves_them(load, home, lore):
    result = load(
        "PRJ-1,L形硬排,Confirmed, Delegated ,2026/6/1,2026年8月31日,硬排|铜排,铜排,NV-7、NV-8,岚川储能",
        "PRJ-2,软连接,candidate,owned",
        "周会,周会,rejected",
        more="delegated_from,delegated_until,aliases,strong_aliases,variants,company",
        encoding="gbk",
        delimiter=";",
    )
    assert (result.created, result.undecided) == (("PRJ-1",), 1)
    period = (date(2026, 6, 1), date(2026, 8, 31))
    assert list_projects(home) == [
        Project(
            "PRJ-1",
            "L形硬排",
            Responsibility.DELEGATED,
            *period,
            "岚川储能",
            ("硬排",),
            ("铜排",),
            ("NV-7", "NV-8"),
        )
    ]
    assert import_seeds(home, home.seed_path).unchanged == 1
    assert [row["action"] for row in lore.sql("FROM events")] == ["company_created", "project_created"]
    assert lore.sql("SELECT alias FROM project_aliases WHERE is_strong") == [{"alias": "铜排"}]


def test_every_bad_row_is_named_and_nothing_is_imported(load, home):
    rows = {
        "PRJ-2,,confirmed,own": 'responsibility "own" is not owned, observed or delegated',
        "PRJ-3,,yes,owned": 'status "yes" is not candidate, confirmed or rejected',
        "PRJ-4,,confirmed,": "needs a responsibility",
        "PRJ-5,,,owned": "status is empty",
        ",title,confirmed,owned": "code is empty",
        "prj-01,other,confirmed,owned": "also in row 2",
        "PRJ-6,,confirmed,delegated,6/1/2026": "could be 2026-01-06 or 2026-06-01",
        "PRJ-7,,confirmed,delegated,soon": "not a date",
        "PRJ-8,,confirmed,delegated,2026-09-01,2026-06-01": "before it starts",
        "PRJ-9,,candidate,,,,PRJ-404": "neither a confirmed row nor a Project",
        "PRJ-10,,candidate,,,,PRJ-10": "circle",
        "PRJ-11,,confirmed,owned,,,,PRJ-001": "already identifies PRJ-1",
        "PRJ-12,L???,confirmed,owned": "lost characters",
        "PRJ-14,a\x00,confirmed,owned": "control character U+0000",
        "1.23457E+11,,confirmed,owned": "converted by Excel",
        "PRJ-13,,confirmed,owned,,,,,stray": "more cells than the header",
    }
    with pytest.raises(InputError) as raised:
        load("PRJ-1,good,confirmed,owned", *rows, more="delegated_from,delegated_until,merge_into,variants")
    lines = raised.value.message.splitlines()
    for number, (line, expected) in enumerate(zip(lines, rows.values(), strict=True), 3):
        assert line.startswith(f"projects.csv row {number}: ")
        assert expected in line
    assert list_projects(home) == []


@pytest.mark.parametrize(
    ("until", "start"), [("8/31/2026", date(2026, 6, 1)), ("31/8/2026", date(2026, 1, 6))]
)
def test_one_clear_date_settles_the_order_for_the_file(load, home, until, start):
    load(f"PRJ-1,,confirmed,delegated,6/1/2026,{until}", more="delegated_from,delegated_until")
    assert get_project(home, "PRJ-1").delegated_from == start


def test_a_merged_code_becomes_a_variant_but_a_merged_word_only_a_weak_alias(load, home):
    rows = ["OLD-7,旧名,rejected,,PJR-1", "PJR-1,,candidate,,PRJ-1", "Fjord,,,,prj-1", "PRJ-01,,,,PRJ-1"]
    load(*rows, "PRJ-1,硬排,confirmed,owned", more="merge_into")
    (project,) = list_projects(home)
    assert (project.aliases, project.variants) == (("Fjord", "旧名"), ("OLD-7", "PJR-1", "PRJ-01"))


def test_projects_can_be_merged_later_and_parted_again(load, home):
    apart = ("PRJ-1,a,confirmed,owned,", "PRJ-2,b,confirmed,owned,")
    load(*apart, more="merge_into")
    assert load(apart[0], apart[1] + "PRJ-1", more="merge_into").merged == ("PRJ-2",)
    assert get_project(home, "PRJ-2").code == "PRJ-1"
    assert import_seeds(home, home.seed_path).updated == ()
    assert load(*apart, more="merge_into").created == ("PRJ-2",)


def test_an_import_applies_the_files_edits_and_spares_later_commands(load, home):
    load("PRJ-1,first,confirmed,owned,a|b", "PRJ-2,,confirmed,owned", "PRJ-3,,rejected", more="aliases")
    edits.edit_project(home, "PRJ-1", title="by command")
    edits.add_alias(home, "PRJ-1", "c")
    edits.remove_project(home, "PRJ-2")
    edits.add_project(home, Project("PRJ-3", "", Responsibility.OWNED))
    assert sorted(import_seeds(home, home.seed_path).overruled) == ["PRJ-1", "PRJ-2", "PRJ-3"]
    load("PRJ-1,first,confirmed,observed,b", more="aliases")
    assert list_projects(home) == [
        Project("PRJ-1", "by command", Responsibility.OBSERVED, aliases=("b", "c")),
        Project("PRJ-3", "PRJ-3", Responsibility.OWNED),
    ]


def test_a_file_without_a_column_leaves_that_field_alone(load, home):
    load("PRJ-1,a,confirmed,owned,Nordvik,NV-7", more="company,variants")
    load("PRJ-1,b,confirmed,owned")
    assert list_projects(home) == [
        Project("PRJ-1", "b", Responsibility.OWNED, company="Nordvik", variants=("NV-7",))
    ]


def test_rejecting_a_project_removes_it_unless_work_depends_on_it(load, home):
    load("PRJ-1,,confirmed,owned", "PRJ-2,,confirmed,owned")
    with home.ledger.write() as connection:
        record_correction(connection, "mail", "PRJ-2")
    with pytest.raises(InputError, match="row 3: PRJ-2 cannot be removed"):
        load("PRJ-1,,rejected", "PRJ-2,,rejected")
    assert len(list_projects(home)) == 2
    assert load("PRJ-1,,rejected").removed == ("PRJ-1",)


def test_a_missing_column_is_named(home, lore):
    home.seed_path.write_text("code,title,status\n", encoding="utf-8")
    outcome = lore.call("-J", "seeds", "import")
    assert outcome.status == 3
    assert 'no column "responsibility"' in outcome.error["message"]


def test_a_company_is_one_however_it_is_spelled(load, home):
    load("PRJ-1,,confirmed,owned,Nordvik", "PRJ-2,,confirmed,owned,NORDVIK", more="company")
    assert {project.company for project in list_projects(home)} == {"Nordvik"}
    again = import_seeds(home, home.seed_path)
    assert (again.unchanged, again.overruled) == (2, ())

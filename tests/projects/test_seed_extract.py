import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.errors import InputError
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.seeds.extraction import extract_seeds
from lore_pipelines.projects.seeds.file import escape_text, unescape
from lore_pipelines.projects.seeds.importer import import_seeds

HEADER = (
    "code,title,status,responsibility,delegated_from,delegated_until,merge_into,"
    "aliases,strong_aliases,variants,company,occurrences"
)


@pytest.fixture
def extract(home, add, build, tmp_path):
    """Adds a note, later than all before it, and extracts."""
    vault = tmp_path / "vault"
    (vault / ".obsidian").mkdir(parents=True)
    add("vault", vault)

    def extract_after(note="", path=home.seed_path):
        (vault / f"2026-03-{len(list(vault.iterdir())):02}.md").write_text(note, encoding="utf-8")
        build("worklog_links", "project_candidates")
        return extract_seeds(home, path)

    return extract_after


def read_rows(home):
    with home.seed_path.open(encoding="utf-8-sig", newline="") as file:
        return {row["code"]: row for row in csv.DictReader(file)}


def test_the_seed_file_lists_candidates_most_frequent_first_without_evidence(extract, home):
    extract("Secret words. [[BX7]] [[PRJ-1 硬排]] [[PRJ-1 铜排]]")
    expected = f"{HEADER}\r\nPRJ-1,铜排,candidate,,,,,铜排|硬排,,,,2\r\nBX7,BX7,candidate,,,,,,,,,1\r\n"
    assert home.seed_path.read_bytes() == expected.encode("utf-8-sig")


def test_extracting_again_keeps_every_edit_of_a_file_that_excel_saved(extract, home):
    extract("[[PRJ-1 硬排]] [[PRJ-1 错别字]] [[PRJ-2 软连接]] [[PRJ-3 铝排]] [[周会]]")
    edited = [
        "备注;code;title;status;responsibility;aliases",
        "先问王芳;PRJ-1;我的标题;confirmed;owned;硬排",
        ";PRJ-2;软连接;candidate;;软连接",
        ";PRJ-3;改过的名字;candidate;;铝排",
        "-5;MINE-1;自己加的;confirmed;observed;",
    ]
    home.seed_path.write_bytes("\r\n".join(edited).encode("gbk"))
    result = extract("[[PRJ-1 铜排]] [[PRJ-1 错别字]] [[PRJ-2 新名]] [[PRJ-3 新名]] [[PRJ-4]] [[周会]]")
    assert (result.added, result.left_out) == (("PRJ-4",), ("周会",))
    columns = ("备注", "code", "title", "status", "aliases", "occurrences")
    assert [tuple(map(row.get, columns)) for row in read_rows(home).values()] == [
        ("先问王芳", "PRJ-1", "我的标题", "confirmed", "硬排|铜排", "4"),
        ("", "PRJ-2", "新名", "candidate", "软连接|新名", "2"),
        ("", "PRJ-3", "改过的名字", "candidate", "铝排|新名", "2"),
        ("", "PRJ-4", "PRJ-4", "candidate", "", "1"),
        ("-5", "MINE-1", "自己加的", "confirmed", "", "0"),
    ]
    before = home.seed_path.read_bytes()
    extract()
    assert home.seed_path.read_bytes() == before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_formulas_and_codes_that_excel_would_convert_arrive_unchanged(extract, home, suffix):
    path = home.seed_path.with_suffix(suffix)
    extract("[[0042 =HYPERLINK(1)]] [[3-24 '+x]] [[12E3 @home]] [[-A -2+3]]", path)
    if suffix == ".csv":
        assert list(read_rows(home)) == ["'-A", "'0042", "'12E3", "'3-24"]
        assert read_rows(home)["'0042"]["title"] == "'=HYPERLINK(1)"
        path.write_bytes(path.read_bytes().replace(b"candidate,", b"confirmed,owned"))
    else:
        workbook = openpyxl.load_workbook(path)
        for row in workbook.active.iter_rows(min_row=2):
            assert [cell.data_type for cell in row[:2]] == ["s", "s"]
            row[2].value, row[3].value = "confirmed", "owned"
        workbook.save(path)
    extract("", path)
    import_seeds(home, path)
    titles = {project.code: project.title for project in list_projects(home)}
    assert titles == {"-A": "-2+3", "0042": "=HYPERLINK(1)", "12E3": "@home", "3-24": "'+x"}


@given(st.text("'=+-@01E/ a", max_size=6))
def test_any_text_survives_its_guard(text):
    assert unescape(escape_text(text)) == text
    assert not escape_text(text).lstrip().startswith(tuple("=+-@"))


def test_a_link_to_a_daily_note_is_recognised_after_excel_rewrote_its_date(extract, home):
    extract("[[2026-03-04]]")
    home.seed_path.write_bytes(home.seed_path.read_bytes().replace(b"2026-03-04", b"3/4/2026"))
    extract()
    assert read_rows(home)["2026-03-04"]["occurrences"] == "1"


def test_a_workbook_keeps_its_own_formulas_and_sheets(extract, tmp_path):
    path = tmp_path / "seeds.xlsx"
    extract("[[PRJ-1]]", path)
    workbook = openpyxl.load_workbook(path)
    workbook.active["M1"], workbook.active["M2"] = "double", "=L2*2"
    workbook.create_sheet("notes")["A1"] = "mine"
    workbook.save(path)
    extract("[[PRJ-1]] [[PRJ-2]]", path)
    seeds, notes = openpyxl.load_workbook(path).worksheets
    assert [cell.value for cell in (seeds["L2"], seeds["M2"], seeds["A3"], notes["A1"])] == [
        2,
        "=L2*2",
        "PRJ-2",
        "mine",
    ]


def test_a_lost_seed_file_is_written_again_with_the_projects_confirmed(extract, home):
    extract("[[PRJ-1 硬排]]")
    home.seed_path.write_bytes(home.seed_path.read_bytes().replace(b"candidate,", b"confirmed,owned"))
    import_seeds(home, home.seed_path)
    before = home.seed_path.read_bytes()
    home.seed_path.unlink()
    extract()
    assert home.seed_path.read_bytes() == before


def test_a_file_that_is_open_or_is_something_else_is_not_overwritten(extract, home):
    home.seed_path.write_bytes(b"name,price\nbar,3\n")
    with pytest.raises(InputError, match="no header row"):
        extract("[[PRJ-1]]")
    home.seed_path.write_text(HEADER, encoding="utf-8")
    home.seed_path.with_name("~$projects.csv").touch()
    with pytest.raises(InputError, match="open in Excel"):
        extract()
    assert home.seed_path.read_text(encoding="utf-8") == HEADER


def test_a_file_from_elsewhere_gets_the_rows_it_lacks_but_not_the_aliases_it_dropped(extract, tmp_path):
    extract("[[PRJ-1 typo]] [[PRJ-2]]")
    copy = tmp_path / "copy.csv"
    copy.write_text("code,title,status,responsibility\nPRJ-1,Bar,confirmed,owned\n", encoding="utf-8")
    assert extract("", copy).added == ("PRJ-2",)
    assert b"typo" not in copy.read_bytes()

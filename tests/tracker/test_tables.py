"""Tables from Jira and Bugzilla: statuses, languages and joined pages."""

import io
import json
from datetime import UTC, datetime

import pytest
from babel.dates import format_datetime
from openpyxl import Workbook
from pydantic import ValidationError

from lore_pipelines.config.tracker import TrackerConfig
from lore_pipelines.tracker.payloads.formats import read_payload
from lore_pipelines.tracker.payloads.times import parse_time

ANY_ORDER = {"dmy", "mdy", "ymd"}
LOCALES = "cs da de en_CA es fi fr hu it ja ko nb nl pl pt ro ru sv tr uk zh"


def read(*lines, **settings):
    return describe(read_payload("\n".join(lines).encode(), "jira.csv", TrackerConfig(**settings)))


def describe(contents):
    return [draft.item for draft in contents.drafts], [f"{f.item}: {f.reason}" for f in contents.failures]


@pytest.mark.parametrize(
    ("cells", "state"),
    [
        ("Won’t Do,,,", "closed"),
        ("CANCELLED,,Unresolved,", "closed"),
        ("已取消,,,", "closed"),
        ("Terminé,,,", "closed"),
        ("Signed off,Done,,", "closed"),
        ("Signed off,,Fixed,", "closed"),
        ("Signed off,,,05/Mar/26 9:15 AM", "closed"),
        ("Released,In Progress,,", "open"),
        ("Parked,To Do,Fixed,05/Mar/26 9:15 AM", "open"),
        ("Reopened,,Fixed,05/Mar/26 9:15 AM", "open"),
        ("Offen,,Nicht erledigt,", "open"),
        ("Not Started,,None,", "open"),
    ],
)
def test_the_category_the_resolution_and_its_date_count_before_the_name_of_a_status(cells, state):
    (item,), failures = read("Summary,Key,Status,Status Category,Resolution,Resolved", f"Leak,P-1,{cells}")
    assert (item.state, failures) == (state, [])


def test_bugzillas_last_resolved_date_does_not_close_a_bug_that_is_open_again():
    items, failures = read(
        "bug_id,short_desc,bug_status,resolution,cf_last_resolved",
        "1,Leak,CONFIRMED, ---,2026-03-05 10:00:00",
        "2,Drip,RELEASE_PENDING,FIXED,2026-03-05 10:00:00",
    )
    assert [(item.state, bool(item.closed_at)) for item in items] == [("open", False), ("closed", True)]
    assert not failures


def test_an_unknown_status_is_reported_once_with_the_setting_that_maps_it():
    table = "Summary,Issue key,Status", "A,P-1,Parked", "B,P-2,Parked", "C,P-3,Resolved"
    items, (failure,) = read(*table)
    assert [item.state for item in items] == ["open", "open", "closed"]
    assert failure.startswith('jira.csv row 2 and 1 more (Parked): The status "Parked" is unknown')
    assert '"tracker": {"statuses": {"Parked": "closed"}}' in failure

    items, failures = read(*table, statuses={" parked": "Closed", "Resolved": "open"})
    assert ([item.state for item in items], failures) == (["closed", "closed", "open"], [])


@pytest.mark.parametrize("statuses", [{"Parked": "gone"}, {"Parked": "open", "parked": "closed"}, ["Parked"]])
def test_a_mapping_that_makes_no_sense_is_refused(statuses):
    with pytest.raises(ValidationError):
        TrackerConfig(statuses=statuses)


def test_a_status_under_an_unknown_heading_is_not_passed_over():
    assert "No column is headed Status" in read("Summary,Key,Tila", "Leak,P-1,Valmis")[1][0]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Zusammenfassung,Vorgangsschlüssel:,Status,Erstellt", "Fertig,04/Mrz/26 4:01 nachm."),
        ("Résumé,Clé de ticket,État,Création", "Terminé(e),04/mars/26 4:01 PM"),
        ("Resumen,Clave de incidencia,Estado,Creada", "Finalizada,04/mar./26 4:01 p. m."),
        ("Resumo,Chave da item,Status,Criado", "Concluído,4 de março de 2026 16:01"),
        ("概要,问题关键字,状态,创建日期", "已关闭,04/三月/26 4:01 下午"),
        ("摘要,事務金鑰,狀態,已建立", "已關閉,2026/3/4 下午04:01"),
        ("要約,課題キー,ステータス,作成日", "完了,04/3月/26 4:01 午後"),
        ("요약,이슈 키,상태,만듦", "완료,2026. 3. 4. 오후 4:01"),
        ("Тема,Ключ проблемы,Статус,Создано", "Готово,04/мар/26 16:01"),
    ],
)
def test_a_table_in_another_language_is_read(header, cells):
    (item,), failures = read(header, f"Leak,P-1,{cells}")
    assert (item.title, item.state, failures) == ("Leak", "closed", [])
    assert item.created_at == datetime(2026, 3, 4, 16, 1, tzinfo=UTC)


@pytest.mark.parametrize("locale", LOCALES.split())
def test_jiras_own_format_is_read_in_every_month_and_half_of_the_day(locale):
    for month in range(1, 13):
        moment = datetime(2026, month, 4, month % 4 * 6, 1, tzinfo=UTC)
        assert parse_time(format_datetime(moment, "dd/MMM/yy h:mm a", locale=locale), ANY_ORDER) == moment


@pytest.mark.parametrize("cell", ["04/Mar/26 4:01 xq", "04/Mar/26 25:61", "04/Mar/26 16:01 AM", "04/Xyz/26"])
def test_a_time_that_is_not_understood_is_never_half_read(cell):
    with pytest.raises(ValueError, match="is not a date"):
        parse_time(cell, ANY_ORDER)


def test_a_zone_with_several_meanings_is_reported():
    (item,), (failure,) = read("Summary,Key,Created", "Leak,P-1,2026-03-04 16:01 CST")
    assert item.created_at.hour == 16
    assert '"CST"' in failure


def test_the_order_of_day_and_month_is_asked_for_once_and_a_table_that_shows_its_own_keeps_it():
    table = "Summary,Key,Created", "A,P-1,03/04/2026 9:00", "B,P-2,05/04/2026 9:00"
    items, (failure,) = read(*table)
    assert [item.created_at for item in items] == [None, None]
    assert "tracker.dateOrder" in failure
    assert read(*table, date_order="dmy")[0][0].created_at.month == 4
    assert read(*table, "C,P-3,03/25/2026", date_order="dmy")[0][0].created_at.month == 3


FIRST = 'Summary,Issue key,Labels,Labels,Description\nOne,P-1,a,b,"first"'


@pytest.mark.parametrize("joint", ["\n", "\r\n\r\n", "\n\ufeff", "", "\ufeff"])
@pytest.mark.parametrize(
    "second",
    [
        "Summary,Issue key,Labels,Description\nTwo,P-2,c,second",
        '"Issue key","Description","Labels","Summary"\nP-2,second,c,Two',
        "Zusammenfassung,Vorgangsschlüssel,Stichwörter,Stichwörter,Stichwörter,Beschreibung\nTwo,P-2,c,,,second",
    ],
)
def test_a_second_header_applies_to_the_rows_below_it(joint, second):
    items, failures = read(FIRST + joint + second)
    found = [(item.title, item.labels, item.body) for item in items]
    assert (found, failures) == ([("One", ("a", "b"), "first"), ("Two", ("c",), "second")], [])


def test_rows_under_a_header_that_is_not_understood_are_left_out_and_reported():
    unknown = "Yhteenveto,Avain,Tunnisteet,Kuvaus\nTwo,P-2,c,second"
    items, (failure,) = read(FIRST, unknown, "Summary,Key", "Three,P-3")
    assert [item.iid for item in items] == [1, 3]
    assert failure.startswith("jira.csv row 3: It seems to be a header")


def test_a_row_that_is_wider_than_its_header_is_reported():
    assert "row 3: It has more cells" in read(FIRST, "Two,P-2,a,b,c,second")[1][0]


def test_every_sheet_of_a_workbook_is_read_or_named():
    workbook, file = Workbook(), io.BytesIO()
    sheets = {"1": [["Summary", "Bug ID"], ["A", 1]], "2": [["Bug ID", "Summary"], [2, "B"]], "Sums": [[2]]}
    for name, rows in sheets.items():
        list(map(workbook.create_sheet(name).append, rows))
    workbook.save(file)
    items, (failure,) = describe(read_payload(file.getvalue(), "bugs.xlsx"))
    assert [(item.iid, item.title) for item in items] == [(1, "A"), (2, "B")]
    assert failure.startswith("bugs.xlsx sheet Sums: ")


def test_changing_the_mapping_reads_the_table_again(tracker, tmp_path, home):
    table = tmp_path / "jira.csv"
    table.write_text("Summary,Issue key,Status\nLeak,P-1,Parked\n", encoding="utf-8")
    assert len(tracker.read(table).failures) == 1

    for statuses, state, reports in [({"Parked": "closed"}, "closed", 0), ({}, "open", 1)]:
        home.config_path.write_text(json.dumps({"tracker": {"statuses": statuses}}), encoding="utf-8")
        vars(home).pop("config", None)
        tracker.sync()
        assert (tracker.items[1].state, len(tracker.failures)) == (state, reports)


def test_an_unknown_state_in_json_is_reported_too():
    (item,), (failure,) = read('[{"number": 1, "title": "Leak", "state": "Done"}]')
    assert item.state == "open"
    assert 'Its state "Done"' in failure


def test_an_unknown_resolution_is_reported_unless_the_status_is_closed_and_can_be_mapped():
    rows = "A,P-1,In Review,Avoin", "B,P-2,Työn alla,Avoin", "C,P-3,Closed,Korjattu", "D,P-4,In QA,Fixed"
    table = "Summary,Issue key,Status,Resolution", *rows
    items, failures = read(*table)
    assert [item.state for item in items] == ["open", "closed", "closed", "closed"]
    assert [each.partition(". ")[0] for each in failures] == [
        'jira.csv row 2 (Avoin): The resolution "Avoin" is unknown, so it counts as open',
        'jira.csv row 3 (Avoin): The resolution "Avoin" is unknown, so it counts as closed',
    ]
    items, failures = read(*table, statuses={"Avoin": "open"})
    assert ([item.state for item in items], failures) == (["open", "open", "closed", "closed"], [])


def test_a_joined_page_with_another_delimiter_is_reported_once():
    items, (failure,) = read("Summary,Key", "A,P-1", "Summary;Key", "B;P-2", "C;P-3", "Summary,Key", "D,P-4")
    assert [item.iid for item in items] == [1, 4]
    assert "row 3: It is a header with another delimiter" in failure


def test_a_header_may_follow_a_last_cell_of_several_lines_at_once():
    items, failures = read("Key,Summary", 'P-1,"One, two', 'three"Key,Summary', "P-2,B")
    assert ([item.iid for item in items], failures) == ([1, 2], [])

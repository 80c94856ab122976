import random

import pytest

from agentsteps.documents import read_documents
from agentsteps.documents.tables import parse_csv
from tests.documents.samples import write_xlsx
from tests.documents.test_reading import texts
from tests.documents.test_tables import piped, separated

STAFF = "Team,Heads,Open\nOps,4,1\nSales,9,2\n\n"
NUMBERS = "North,70,80\n" * 12 + "Last,71,81"
WORDS = "Paint,Park,9 June\n" * 12 + "Last,Park,1 July"


@pytest.mark.parametrize(
    ("sheet", "header"),
    [
        (f"{STAFF}Revenue\nRegion,2024,2025\n{NUMBERS}", "| Region | 2024 | 2025 |"),
        (f"{STAFF}{NUMBERS}", "| Team | Heads | Open |"),
        (f"{STAFF}Abroad\n{NUMBERS}", "| Team | Heads | Open |"),
        (f"{STAFF}Team,Heads,Open\n{NUMBERS}", "| Team | Heads | Open |"),
        (f"Made:,today\n\nTask,Owner,Due\n{WORDS}", "| Task | Owner | Due |"),
        (f"Task,Owner,Due\nPlan,Kim,TBD\nBuy,Park,TBD\n\n{WORDS}", "| Task | Owner | Due |"),
        # The first row after the gap may be a header or not, so neither is repeated.
        (f"{STAFF}Legal,n/a,n/a\n{NUMBERS}", None),
        (f"{STAFF}Region,2024,2025\n{NUMBERS}", None),
        (f"Task,Owner,Due\nPlan,Kim,3 May\n\nBuild,Lee,TBD\n{WORDS}", None),
        (f"Rent,1200,1300\n{NUMBERS}", None),
    ],
)
def test_a_row_comes_under_its_own_header_or_under_none(folder, sheet, header):
    path = folder({"a.csv": sheet})
    pieces = [document.page_content for document in read_documents(path, 100)]
    [piece] = (piece for piece in pieces if "Last" in piece)
    rows = [line for line in piece.splitlines() if line.startswith("|")]
    if header:
        assert rows[0] == header and len(piece) <= 100
    else:
        assert rows == piped(row.split(",") for row in sheet.split("\n\n")[-1].split("\n")).split(
            "\n"
        )


@pytest.mark.parametrize("corner", ["", "Region"])
def test_years_above_groups_of_columns_keep_their_places(tmp_path, corner):
    top = [[corner, "2025", "", "2026", ""], ["Region", "Plan", "Actual", "Plan", "Actual"]]
    rows = [["Seoul", "11", "12", "13", "14"], ["Busan", "15", "16", "17", "18"]]
    documents = read_documents(write_xlsx(tmp_path / "a.xlsx", top + rows), 120)
    assert [d.page_content for d in documents] == [f"Sheet1\n{piped([*top, r])}" for r in rows]


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("Item;Price, EUR\nCheese;1,50\nBread;2,30", ";"),
        ("Rent;1200,50\nGas;30,20", ";"),
        ("Name,Tags\nKim,a;b\nLee,c;d", ","),
        ('Item\tSize\tPrice\n"Pro\t27\t300\nCable\t6"\t5\nMouse\tS\t9', "\t"),
    ],
)
def test_the_separator_is_the_one_that_makes_even_rows(folder, text, mark):
    assert texts(folder({"a.csv": text})) == [piped(row.split(mark) for row in text.split("\n"))]


@pytest.mark.parametrize("mark", ",;\t|")
def test_any_table_comes_back_from_csv(mark):
    draw, cells = random.Random(0), ["", "1,50", 'a 6" pipe', "a;b", "two\nlines", "김", "x"]
    for width in [2, 3, 7] * 30:
        rows = [list("abcdefg"[:width]), *(draw.choices(cells, k=width) for _ in range(4))]
        assert parse_csv(separated(rows, mark)) == rows


def test_rows_and_columns_that_are_hidden_are_read(tmp_path):
    rows = '<row r="1"><c r="A1"><v>11</v></c><c r="B1"><v>12</v></c></row>'
    rows += '<row r="2" hidden="1"><c r="A2"><v>21</v></c><c r="B2"><v>22</v></c></row>'
    path = write_xlsx(tmp_path / "a.xlsx", rows, '<cols><col min="2" max="2" hidden="1"/></cols>')
    assert texts(path) == ["Sheet1\n| 11 | 12 |\n| 21 | 22 |"]


@pytest.mark.parametrize(
    ("number", "code", "content", "shown"),
    [
        *((n, "", "<v>46100.5</v>", "2026-03-19") for n in (27, 30, 31, 34, 55, 57, 58)),
        (32, "", "<v>46100.5</v>", "12:00:00"),
        (56, "0.0%", "<v>0.5</v>", "50.0%"),  # a file may give such a number its own meaning
        (164, "#,##0;[Red]#,##0", "<v>-1234</v>", "-1,234"),
        (164, "#,##0;[Red]\\-#,##0", "<v>-1234</v>", "-1,234"),
        (164, "#,##0;[Red](#,##0)", "<v>-1234</v>", "(1,234)"),
        (0, "", "<f>B1*3</f><v>6</v>", "6"),
        (0, "", "<f>B1*3</f><v/>", "(formula with no saved result)"),
    ],
)
def test_a_cell_keeps_its_meaning(tmp_path, number, code, content, shown):
    styles = f'<numFmts><numFmt numFmtId="{number}" formatCode="{code}"/></numFmts>' * bool(code)
    styles += f'<cellXfs><xf numFmtId="0"/><xf numFmtId="{number}"/></cellXfs>'
    row = f'<row r="1"><c r="A1" s="1">{content}</c></row>'
    assert texts(write_xlsx(tmp_path / "a.xlsx", row, styles=styles)) == [f"Sheet1\n{shown}"]

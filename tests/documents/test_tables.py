import csv
import io
import random

import pytest

from agentsteps.documents import read_documents
from tests.documents import samples
from tests.documents.samples import drawn, drawn_table, marked_up, write_pdf
from tests.documents.test_reading import texts

ROWS = [
    ["Name", "Q1", "Q2", "Q3"],
    ["Kim", "10", "", "30"],
    ["Lee", "", "20", ""],
    ["", "5", "6", "7"],
]
WORD_CELL = "<tc><p><r><t>{}</t></r></p></tc>"


def piped(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def separated(rows, comma=",", end="\r\n"):
    file = io.StringIO()
    csv.writer(file, delimiter=comma, lineterminator=end).writerows(rows)
    return file.getvalue()


def write_hwpx(path, rows):
    from hwpx import HwpxDocument

    document = HwpxDocument.new()
    table = document.add_table(len(rows), len(rows[0]))
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            table.set_cell_text(r, c, cell)
    document.save_to_path(path)


def text(make):
    return lambda path, rows: path.write_bytes(make(rows).encode())


WRITERS = {
    "a.md": text(lambda rows: piped([rows[0], ["---"] * 4, *rows[1:]])),
    "a.rst": text(lambda rows: "".join(f"+--+--+\n{piped([row])}\n" for row in rows) + "+--+--+"),
    "a.html": text(lambda rows: "<table>" + marked_up(rows, "<tr>{}", "<td><p>{}</p>")),
    "a.csv": text(separated),
    "semicolons.csv": text(lambda rows: "\ufeffsep=;\r\n" + separated(rows, ";")),
    "a.tsv": text(lambda rows: separated(rows, "\t", "\r")),
    "a.docx": lambda path, rows: samples.write_docx(
        path, f"<tbl>{marked_up(rows, '<tr>{}</tr>', WORD_CELL)}</tbl>"
    ),
    "a.xlsx": samples.write_xlsx,
    "a.pptx": samples.write_pptx,
    "a.hwpx": write_hwpx,
    "ruled.pdf": lambda path, rows: write_pdf(path, [drawn_table(rows, ruled=True)]),
    "bare.pdf": lambda path, rows: write_pdf(path, [drawn_table(rows, ruled=False)]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_value_stays_under_its_header(tmp_path, name):
    WRITERS[name](tmp_path / name, ROWS)
    assert texts(tmp_path) == ["Sheet1\n" * (name == "a.xlsx") + piped(ROWS)]


def test_a_row_of_dashes_in_markdown_is_no_rule(folder):
    rows = [["a", "b"], ["-", "-"], ["1", "2"]]
    assert texts(folder({"a.md": "a | b\n--|--\n- | -\n1 | 2"})) == [piped(rows)]


def test_titles_and_empty_rows_are_not_taken_for_the_header(folder):
    above = [["Sales", "", "", ""], [], ["Made:", "today"], ["", "", "", ""]]
    second = [["Costs"], ["Item", "Euros", "", ""], ["Ink", "4", "", ""]]
    sheet = separated([*above, *ROWS[:2], [""] * 4, *ROWS[2:], [""] * 4, *second])
    expected = ["Sales\nMade: today\n" + piped(ROWS), "Costs\n" + piped(second[1:])]
    assert texts(folder({"a.csv": sheet})) == expected


def test_a_merged_cell_stands_in_each_place_that_it_covers(folder):
    rows = [
        ["Area", "2025", "2025"],
        ["Area", "Q1", "Q2"],
        ["North", "1", "2"],
        ["North", "3", "4"],
    ]
    page = """<table><tr><th rowspan=2>Area<th colspan=2>2025<tr><th>Q1<th>Q2
    <tr><td rowspan=2>North<td>1<td>2<tr><td>3<td>4</table>"""
    root = folder({"a.html": page})
    merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in ("A1:A2", "B1:C1", "A3:A4"))
    saved = [["Area", "2025", ""], ["", "Q1", "Q2"], rows[2], ["", "3", "4"]]
    samples.write_xlsx(root / "a.xlsx", saved, f"<mergeCells>{merged}</mergeCells>")
    assert texts(root) == [piped(rows), f"Sheet1\n{piped(rows)}"]
    pieces = [d.page_content for d in read_documents(root / "a.html", chunk_size=65)]
    assert pieces == [piped([*rows[:2], row]) for row in rows[2:]]


def test_a_pdf_table_keeps_wrapped_cells_and_its_header_on_the_next_page(tmp_path):
    first = drawn_table([["Part", "Note"], ["Bolt", "keep it\ndry"]], True) + drawn((300, 30, "1"))
    path = write_pdf(tmp_path / "a.pdf", [first, drawn_table([["Nut", ""], ["Pin", "new"]], True)])
    assert [(d.metadata["page"], d.page_content) for d in read_documents(path)] == [
        (1, "| Part | Note |\n| Bolt | keep it dry |"),
        (1, "1"),
        (2, "| Part | Note |\n| Nut |  |\n| Pin | new |"),
    ]


@pytest.mark.parametrize("turned", [True, False])
def test_a_table_on_a_turned_or_cropped_page_reads_the_same(tmp_path, turned):
    page = b"0 1 -1 0 792 0 cm 1 0 0 1 0 -100 cm " * turned + drawn_table(ROWS, True)
    path = write_pdf(tmp_path / "a.pdf", [page])
    box = b"/Rotate 90 /MediaBox [0 0 792 612]" if turned else b"/MediaBox [20 40 600 780]"
    path.write_bytes(path.read_bytes().replace(b"/MediaBox [0 0 612 792]", box))
    assert texts(path) == [piped(ROWS)]


def test_a_pdf_table_runs_on_under_a_page_header_but_not_into_a_new_table(tmp_path):
    tables = [ROWS[:2], ROWS[2:], [["Item", "A", "B", "C"], ["Ink", "1", "2", "3"]]]
    pages = [drawn((50, 770, "Report")) + drawn_table(rows, True) for rows in tables]
    expected = [tables[0], [ROWS[0], *tables[1]], tables[2]]
    assert texts(write_pdf(tmp_path / "a.pdf", pages)) == [f"Report\n{piped(t)}" for t in expected]


@pytest.mark.parametrize("seed", range(20))
def test_any_cell_of_any_table_comes_with_its_header_and_row_in_one_chunk(folder, seed):
    draw = random.Random(seed)
    width, size = draw.choice([2, 5, 60]), draw.choice([200, 500, 1500])
    header = [f"h{c}x" for c in range(width)]
    rows = [
        [f"r{r}x"]
        + [
            " ".join(f"v{r}.{c}.{n}" for n in range(draw.choice([0, 1, 1, 1, 1, 90])))
            for c in range(1, width)
        ]
        for r in range(draw.randint(1, 8))
    ]
    path = folder({"a.md": "# Title\n" + piped([header, ["---"] * width, *rows])})
    seen = set()
    for document in read_documents(path, size):
        title, top, *lines = document.page_content.split("\n")
        assert title == "Title" and len(document.page_content) <= size
        for line in lines:
            if line.startswith("|"):
                key, cells = line, zip(top.split("|"), line.split("|"), strict=True)
            else:
                key, cells = top, [line.split(": ")]
            for name, value in cells:
                for word in (word for word in value.split() if word[0] == "v"):
                    r, c, _ = word[1:].split(".")
                    assert name.strip() == f"h{c}x" and f"r{r}x" in key
                    seen.add(word)
    assert seen == {word for row in rows for cell in row[1:] for word in cell.split()}

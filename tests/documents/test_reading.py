import html
import json
import random
import unicodedata

import pytest

from agentsteps.base.errors import ExplainedError
from agentsteps.documents import HANDBOOK, blocks, formats, read_documents
from agentsteps.documents import folder as folder_module
from tests.documents.samples import drawn, marked_up, write_docx, write_pdf, write_xlsx

KOREAN = "회의록\n\n출시일은 3월 14일입니다. 담당자는 개발팀입니다."
FRENCH = "Café notes\n\nThe crème brûlée costs €7 — “a bargain”."
CHINESE = "季度会议改到周四上午十点，请各部门提前准备预算材料。"  # noqa: RUF001
TURKISH = "Şirket yemeği perşembe günü öğleden sonra başlıyor, lütfen geç kalmayın."  # noqa: RUF001
LONG = "This page holds a whole sentence of real text."


def texts(path):
    return [document.page_content for document in read_documents(path)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(KOREAN, e) for e in ("utf-8", "utf-8-sig", "utf-16", "cp949")]
    + [(FRENCH, e) for e in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    + [(CHINESE, "gbk"), (TURKISH, "cp1254"), ("a " * 150_000 + KOREAN, "utf-8")],
    ids=lambda value: value[:9],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_the_same_text(folder, text, encoding, newline):
    assert texts(folder({"a.txt": text.replace("\n", newline).encode(encoding)})) == [text]


def test_valid_utf8_is_never_taken_for_another_encoding(folder):
    text = (HANDBOOK / "leaky-bucket.md").read_text("utf-8").strip()
    text = text.replace("SMS gateway.", "SMS gateway. Vië Röfä-Boçtésö")
    assert texts(folder({"a.txt": text})) == [text]


def test_a_page_is_read_in_the_charset_that_it_declares(folder):
    page = '<meta charset="koi8-r"><p>да</p>'.encode("koi8-r")
    assert texts(folder({"a.html": page})) == ["да"]


def test_colour_codes_and_soft_hyphens_are_dropped(folder):
    assert texts(folder({"a.txt": "The \x1b[32mbuck\xadet\x1b[0m is full."})) == [
        "The bucket is full."
    ]


def test_decomposed_hangul_and_capital_suffixes(folder):
    files = {"A.MD": unicodedata.normalize("NFD", KOREAN), "B.TXT": KOREAN}
    assert texts(folder(files)) == [KOREAN, KOREAN]


def test_sources_are_relative_to_the_path(folder):
    root = folder({"sub/a.md": "alpha"})
    assert read_documents(root)[0].metadata == {"source": "sub/a.md"}
    assert read_documents(str(root / "sub" / "a.md"))[0].metadata == {"source": "a.md"}


def test_a_pdf_keeps_its_page_numbers_past_a_blank_page(tmp_path, capsys):
    documents = read_documents(write_pdf(tmp_path / "a.pdf", ["First (café).", "", "Third."]))
    pages = [(d.metadata["page"], d.page_content) for d in documents]
    assert pages == [(1, "First (café)."), (3, "Third.")]
    assert capsys.readouterr().err == ""


def test_what_cannot_be_read_is_named_and_the_rest_loads(folder, capsys):
    root = folder(
        {"ok.md": "fine", "broken.pdf": "%PDF-1.4 no", "sheet.numbers": "x", "bad.docx": "x"}
    )
    (root / "binary.txt").write_bytes(bytes(range(256)) * 8)
    write_pdf(root / "scan.pdf", ["", "2"], pictures=[1, 2])
    write_pdf(root / "partly.pdf", [LONG, "", LONG], pictures=[1, 2])
    write_pdf(root / "locked.pdf", [LONG], locked=True)
    assert {d.metadata["source"] for d in read_documents(root)} == {"ok.md", "partly.pdf"}
    lines = capsys.readouterr().err.splitlines()
    for name, reason in {
        "broken.pdf": "damaged",
        "sheet.numbers": "not supported",
        "bad.docx": "damaged",
        "binary.txt": "not text",
        "scan.pdf": "OCR",
        "partly.pdf (only page 2)": "OCR",
        "locked.pdf": "encrypted",
    }.items():
        assert any(name in line and reason in line for line in lines), name


@pytest.mark.parametrize("files", [{}, {"a.md": " \n", "b.html": ""}, {"a.png": "x"}])
def test_no_text_at_all_is_explained(folder, files):
    with pytest.raises(ExplainedError, match="Found no text") as error:
        read_documents(folder(files))
    assert all(name in str(error.value) for name in files)


def test_a_wrong_path_is_explained(tmp_path):
    with pytest.raises(ExplainedError, match="no file or folder"):
        read_documents(tmp_path / "typo")


def test_hidden_and_installed_files_are_left_out(folder, capsys):
    names = [".git/a.md", ".env", ".venv/a.txt", "web/node_modules/a.md", "~$a.docx"]
    root = folder(dict.fromkeys([*names, "env/pyvenv.cfg", "env/a.txt"], "no") | {"a.md": "yes"})
    assert texts(root) == ["yes"]
    assert capsys.readouterr().err == ""


def test_too_much_plain_text_is_refused_before_any_is_read(folder, monkeypatch):
    monkeypatch.setattr(folder_module, "MAX_TEXT_BYTES", 10)
    monkeypatch.setattr(formats, "decode", lambda _: pytest.fail("a file was read"))
    with pytest.raises(ExplainedError, match="limit"):
        read_documents(folder({"a.md": "123456", "b.md": "123456"}))


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_FILES"])
def test_the_limits_hold_for_other_formats(folder, monkeypatch, limit):
    monkeypatch.setattr(folder_module, limit, 1)
    with pytest.raises(ExplainedError, match="limit"):
        read_documents(folder({"a.html": "<p>alpha", "b.html": "<p>beta"}))


def test_too_many_cells_or_tags_are_refused_before_conversion(folder, monkeypatch, capsys):
    monkeypatch.setattr(blocks, "MAX_ELEMENTS", 500)
    files = {
        "tags.html": "<a " * 600,
        "span.html": "<table><tr><td colspan=900>a",
        "ragged.csv": "a," * 30 + "\nb" * 30,
        "lines.md": "a\n" * 600,
        "list.json": json.dumps([0] * 600),
    }
    root = folder(files | {"ok.md": "fine"})
    write_docx(root / "empty.docx", "<p/>" * 2000)
    write_xlsx(root / "far.xlsx", [["a"]], '<row r="90"><c r="Z90"><v>1</v></c></row>')
    assert texts(root) == ["fine"]
    [line] = capsys.readouterr().err.splitlines()
    assert "over 500" in line and all(name in line for name in [*files, "empty.", "far."])


def test_html_gives_what_a_reader_sees(folder):
    page = """<title>Plans</title><style>p {}</style><script>var a = "<p>no</p>"</script>
    <!-- no --><form><p>Fish &amp; <a href="/x">chips</a> to&nbsp;go, 10<sup>3</sup></p></form>
    <svg><path d="M0"/><p>After a picture"""
    assert texts(folder({"a.html": page})) == ["Plans\nFish & chips to go, 10^3\n\nAfter a picture"]


def test_docx_gives_headers_notes_and_superscripts_but_no_deletions(tmp_path):
    body = """<p><r><t>Laun</t></r><del><r><delText>no</delText></r></del><ins><r><t>ch 10</t></r>
    </ins><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r>
    <r><footnoteReference id="2"/></r></p>"""
    note = '<footnote id="2"><p><r><t>A note.</t></r></p></footnote>'
    header = "<p><r><t>R&amp;</t></r><r><t>D</t></r></p>"
    [text] = texts(write_docx(tmp_path / "a.docx", body, footnotes=note, header1=header))
    assert text == "R&D\nLaunch 10^3[fn2]\n\n[fn2] A note."


def test_docx_keeps_hyphens_split_superscripts_and_nested_tables(tmp_path):
    raised = '<r><rPr><vertAlign val="superscript"/></rPr><t>{}</t></r>'.format
    body = f"<p><r><t>A</t><noBreakHyphen/><t>12, 10</t></r>{raised(1)}{raised(2)}</p>"
    inner = marked_up(
        [["Fee", "Tax"], ["9", "2"]], "<tr>{}</tr>", "<tc><p><r><t>{}</t></r></p></tc>"
    )
    body += f"<tbl><tr><tc><p><r><t>Costs</t></r></p></tc><tc><tbl>{inner}</tbl></tc></tr></tbl>"
    [text] = texts(write_docx(tmp_path / "a.docx", body))
    assert text == "A-12, 10^12\n| Costs | (Fee / Tax; 9 / 2) |"


def test_html_keeps_alt_text_and_raised_letters(folder):
    page = """<p>1<sup>st</sup>: 2<sup class="a">n</sup></p><table><tr><th>SSO<th>API
    <tr><td><img src="a" alt="not yet"><td><img alt=yes src=b></table>"""
    assert texts(folder({"a.html": page})) == ["1st: 2^n\n| SSO | API |\n| not yet | yes |"]


def test_a_pdf_keeps_form_values_columns_and_superscripts(tmp_path):
    left = ["The ferry leaves the quay at", "nine in the morning and is", "back before the night."]
    right = ["Tickets are sold on the pier", "and cost four euros for a", "child under twelve."]
    lines = [(x, 700 - 12 * n, t[n]) for n in range(3) for x, t in ((50, left), (300, right))]
    power = drawn((50, 700, "Area: 10")) + drawn((89, 704, "3"), size=6)
    assert texts(write_pdf(tmp_path / "a.pdf", [drawn(*lines), power])) == [
        "\n".join([*left, "", *right]),
        "Area: 10^3",
    ]
    assert texts(write_pdf(tmp_path / "b.pdf", [drawn((50, 750, "Name:"))], field="Ana")) == [
        "Name: Ana"
    ]


def test_code_is_read_as_it_stands_and_a_notebook_without_its_pictures(folder):
    code = "# not a heading\nrate = 3"
    outputs = [{"text": ["3\n"]}, {"data": {"image/png": "AAAA"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Rates"]},
        {"cell_type": "code", "source": code, "outputs": outputs},
    ]
    files = {"a.py": code, "b.ipynb": json.dumps({"cells": cells})}
    assert texts(folder(files)) == [code, f"Rates\n{code}\n3"]


def test_json_keeps_each_value_with_the_keys_above_it(folder):
    data = {"plans": [{"name": f"요금제 {n}", "seats": n} for n in range(40)]}
    first, second = texts(folder({"a.json": json.dumps(data), "b.json": "// note\n{}"}))
    assert 'plans.39: {"name": "요금제 39", "seats": 39}' in first.split("\n\n")
    assert second == "// note\n{}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Fees\n\n## Europe\n\nNine.\n\n## Asia ##\n```\n# Ten.\n```\n## Later"),
        (
            "a.rst",
            "====\nFees\n====\n\nEurope\n------\nNine.\n\n"
            "Asia\n----\n```\n# Ten.\n```\n\nLater\n-----",
        ),
    ],
)
def test_a_section_starts_with_the_headings_above_it(folder, name, text):
    expected = ["Fees > Europe\nNine.", "Fees > Asia\n```\n# Ten.\n```", "Fees > Later"]
    assert texts(folder({name: text})) == expected


@pytest.mark.parametrize("seed", range(5))
def test_any_paragraphs_read_the_same_from_text_html_and_docx(folder, seed):
    draw = random.Random(seed)
    pieces = [
        "a<b",
        "R&D",
        "&amp;",
        "한글",
        "naïve",
        "</p>",
        '"x"',
        "中文",
        "1,200",
        "plain",
        "word",
    ]
    paragraphs = [" ".join(draw.choices(pieces, k=draw.randint(3, 20))) for _ in range(5)]
    escaped = [html.escape(paragraph) for paragraph in paragraphs]
    root = folder({"a.txt": "\n\n".join(paragraphs), "a.html": "<p>".join(escaped)})
    write_docx(root / "a.docx", "".join(f"<p><r><t>{text}</t></r></p>" for text in escaped))
    unescaped = [text.replace("\\", "") for text in texts(root)]  # Markdown may write "<" as "\<"
    assert unescaped == ["\n\n".join(paragraphs)] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_never_stops_the_others(folder, seed):
    draw, root = random.Random(seed), folder({"ok.md": "fine", "a.html": "<p>a<![if x]>b</p>" * 9})
    write_pdf(root / "a.pdf", [LONG, LONG])
    write_docx(root / "a.docx", f"<p><r><t>{LONG}</t></r></p>")
    write_xlsx(root / "a.xlsx", [["a", "b"], ["1", "2"]])
    for path in sorted(root.glob("a.*")):
        for number in range(12):
            data = bytearray(path.read_bytes())
            for _ in range(draw.randint(1, 6)):
                data[draw.randrange(len(data))] = draw.randrange(256)
            (root / f"{number}{path.suffix}").write_bytes(data[: draw.choice([None, None, 99])])
    assert "fine" in texts(root)


def test_html_marks_a_power_but_not_the_text_after_a_raised_sign(folder):
    page = "<p>H<sup>+</sup>ions fill 2 m<sup>3</sup>a day, or 10<sup>-</sup><sup>6</sup></p>"
    assert texts(folder({"a.html": page})) == ["H+ions fill 2 m^3a day, or 10^-6"]

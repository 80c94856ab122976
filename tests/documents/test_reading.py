import html
import random
import unicodedata

import pytest

from agentsteps.base.errors import ExplainedError
from agentsteps.documents import HANDBOOK, formats, read_documents
from agentsteps.documents import folder as folder_module
from tests.documents.samples import write_docx, write_pdf

KOREAN = "회의록\n\n출시일은 3월 14일입니다. 담당자는 개발팀입니다."
FRENCH = "Café notes\n\nThe crème brûlée costs €7 — “a bargain”."
LONG = "This page holds a whole sentence of real text."


def texts(path):
    return [document.page_content for document in read_documents(path)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(KOREAN, e) for e in ("utf-8", "utf-8-sig", "utf-16", "cp949")]
    + [(FRENCH, e) for e in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_the_same_text(folder, text, encoding, newline):
    assert texts(folder({"a.txt": text.replace("\n", newline).encode(encoding)})) == [text]


def test_valid_utf8_is_never_taken_for_another_encoding(folder):
    text = (HANDBOOK / "leaky-bucket.md").read_text("utf-8").strip()
    text = text.replace("SMS gateway.", "SMS gateway. Vië Röfä-Boçtésö")
    assert texts(folder({"a.md": text})) == [text]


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
        {"ok.md": "fine", "broken.pdf": "%PDF-1.4 no", "sheet.xlsx": "x", "bad.docx": "x"}
    )
    (root / "binary.txt").write_bytes(bytes(range(256)) * 8)
    write_pdf(root / "scan.pdf", ["", "2"], pictures=[1, 2])
    write_pdf(root / "partly.pdf", [LONG, "", LONG], pictures=[1, 2])
    write_pdf(root / "locked.pdf", [LONG], locked=True)
    assert {d.metadata["source"] for d in read_documents(root)} == {"ok.md", "partly.pdf"}
    lines = capsys.readouterr().err.splitlines()
    for name, reason in {
        "broken.pdf": "damaged",
        "sheet.xlsx": "not supported",
        "bad.docx": "damaged",
        "binary.txt": "not text",
        "scan.pdf": "OCR",
        "partly.pdf (only page 2)": "OCR",
        "locked.pdf": "encrypted",
    }.items():
        assert any(name in line and reason in line for line in lines), name


@pytest.mark.parametrize("files", [{}, {"a.md": " \n"}, {"a.png": "x"}])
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


def test_a_docx_that_unpacks_past_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_MARKUP_BYTES", 5000)
    with pytest.raises(ExplainedError, match="markup"):
        read_documents(write_docx(tmp_path / "a.docx", "<p/>" * 5000))


def test_html_gives_what_a_reader_sees(folder):
    page = """<title>Plans</title><style>p {}</style><script>var a = "<p>no</p>"</script>
    <!-- no --><p>Fish &amp;
       <b>ch</b>ips<br>to&nbsp;go<table><tr><td>Free<td>5<tr><td>Pro</td> <td>50</table>
    <pre>if a:\n    b</pre>"""
    expected = "Plans\n\nFish & chips\nto go\n\nFree | 5\nPro | 50\n\nif a:\n    b"
    assert texts(folder({"a.html": page})) == [expected]


def test_docx_gives_paragraphs_tables_and_notes_but_no_deletions(tmp_path):
    body = """<p><pPr><tabs><tab/></tabs></pPr><r><t>Laun</t></r><del><r><t>no</t></r></del>
    <ins><r><t>ch</t><tab/><t>day</t></r></ins></p>
    <tbl><tr><tc><p><r><t>Free</t></r></p></tc><tc><p><r><t>5</t></r></p></tc></tr></tbl>"""
    path = write_docx(tmp_path / "a.docx", body, footnotes="<p><r><t>A note.</t></r></p>")
    assert texts(path) == ["Launch\tday\n\nFree | 5\n\nA note."]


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
    assert texts(root) == ["\n\n".join(paragraphs)] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_never_stops_the_others(folder, seed):
    draw, root = random.Random(seed), folder({"ok.md": "fine", "a.html": "<p>a<![if x]>b</p>" * 9})
    write_pdf(root / "a.pdf", [LONG, LONG])
    write_docx(root / "a.docx", f"<p><r><t>{LONG}</t></r></p>")
    for path in sorted(root.glob("a.*")):
        for number in range(12):
            data = bytearray(path.read_bytes())
            for _ in range(draw.randint(1, 6)):
                data[draw.randrange(len(data))] = draw.randrange(256)
            (root / f"{number}{path.suffix}").write_bytes(data[: draw.choice([None, None, 99])])
    assert "fine" in texts(root)

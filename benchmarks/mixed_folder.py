# ruff: noqa: E501
"""The files of an invented company, as the usual libraries write them, and questions about them.

The text and the questions are model-written. The tables' values are drawn at random.
"""

import csv
import json
import random
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import NamedTuple

Rows = list[list[str]]


class Case(NamedTuple):
    question: str
    source: str
    answer: str
    row: str = ""  # for a table cell: the first cell of its row, and its column's header
    column: str = ""


def _names(first: str, second: str) -> list[str]:
    return [f"{a} {b}" for a, b in product(first.split(), second.split())]


PEOPLE = _names("Ana Ben Chloe Dev Emil Farah Gus Hana", "Okafor Lindqvist Moreau Tanaka Silva")
GOODS = _names("Copper Steel Glass Enamel Bamboo Slate", "kettle tray whisk jug ladle bowl sieve")
CITIES = _names("North South East West", "Oslo Lima Busan Porto Quito Accra Perth Turin Leeds")
TEAMS = _names("서울 부산 대구 광주 대전 제주", "영업팀 개발팀 총무팀 물류팀 품질팀")
SERVERS = [f"{kind}-{n:02}" for kind in ("web", "db", "cache", "queue") for n in range(1, 16)]
TOPICS = _names("Morning Evening Weekend Holiday", "staffing parking cleaning security catering")

# A file -> its table's title, its header and the names of its rows
TABLES = {
    "sales/2025/prices.xlsx": ("Price list", "Item,Cost,Retail price,Stock", GOODS),
    "sales/2026/prices.xlsx": ("Price list", "Item,Cost,Retail price,Stock", GOODS),
    "hr/leave.csv": ("Leave balances", "Employee,Days taken,Days left,Sick days", PEOPLE),
    "hr/survey.tsv": (
        "Staff survey",
        ",".join(["Respondent", *(f"{t} score" for t in TOPICS)]),
        PEOPLE,
    ),
    "hr/travel.docx": ("Daily allowances", "Destination,Hotel,Meals,Taxi", CITIES),
    "finance/report.pdf": ("Branch results", "Branch,Revenue,Expenses,Headcount", CITIES),
    "ops/servers.md": ("Servers", "Host,Memory,Disk,Port", SERVERS),
    "ops/shipping.html": ("Shipping rates", "Zone,Letter,Parcel,Pallet", CITIES),
    "sales/kickoff.pptx": ("Sales targets", "Seller,Spring,Summer,Autumn", PEOPLE[:14]),
    "총무/예산.hwpx": ("부서별 예산", "부서,교육비,회식비,비품비", TEAMS),
    "총무/차량.csv": ("차량 운행", "부서,주행거리,유류비,통행료", TEAMS),
}
# A file, a question with {} for the row's name, and the column that answers it
CELL_QUESTIONS = [
    ("sales/2025/prices.xlsx", "What was the retail price of the {} in 2025?", "Retail price"),
    ("sales/2026/prices.xlsx", "How much stock of the {} is there in 2026?", "Stock"),
    ("hr/leave.csv", "How many days of leave does {} have left?", "Days left"),
    ("hr/survey.tsv", "How did {} rate weekend parking?", "Weekend parking score"),
    ("hr/travel.docx", "How much may I spend on a hotel in {}?", "Hotel"),
    ("finance/report.pdf", "What was the revenue of the {} branch?", "Revenue"),
    ("ops/servers.md", "Which port does {} listen on?", "Port"),
    ("ops/shipping.html", "What does it cost to send a parcel to {}?", "Parcel"),
    ("sales/kickoff.pptx", "What is {}'s summer target?", "Summer"),
    ("총무/예산.hwpx", "{}의 교육비는 얼마인가요?", "교육비"),
    ("총무/차량.csv", "{} 유류비가 얼마 나왔나요?", "유류비"),
]
# A file -> its sections: a heading, the text, a question, and words of the text that answer it
PROSE = {
    "hr/travel.docx": [
        ("Flights", "Book economy for trips under six hours. Longer ones may be premium economy, with a manager's consent.", "When may I fly premium economy?", "manager's consent"),
        ("Receipts", "Hand them in within 21 days of coming home. A photo is enough.", "How long do I have to submit receipts?", "21 days"),
        ("Rental cars", "Choose the compact class, and always take the full insurance.", "Which class of car can I hire?", "compact"),
        ("Lost luggage", "We pay up to 150 euros for clothes and toiletries.", "What do I get if the airline loses my bag?", "150 euros"),
    ],
    "finance/report.pdf": [
        ("Audit", "The audit was carried out by Harlow and Finch, who found no faults.", "Who audited the accounts?", "Harlow"),
        ("Dividend", "The board proposes 42 cents a share, to be paid in May.", "How large is the dividend?", "42 cents"),
        ("Risks", "The price of copper is our main risk, and half of it is hedged.", "What is the biggest risk to the company?", "copper"),
        ("Loans", "The warehouse loan of two million euros matures in 2031.", "When is the warehouse loan due?", "2031"),
    ],
    "ops/servers.md": [
        ("Backups", "They run at 02:15 every night and are kept for five weeks.", "How long are backups kept?", "five weeks"),
        ("On call", "The rota changes on Tuesday at noon. Answer a page within ten minutes.", "How fast must I respond when paged?", "ten minutes"),
        ("Certificates", "They renew by themselves 30 days before they expire.", "When are certificates renewed?", "30 days"),
        ("Deploys", "None after 15:00 on a Friday, or in the last week of December.", "Can I deploy on Friday evening?", "15:00"),
    ],
    "ops/shipping.html": [
        ("Returns", "Customers have 45 days, and we pay the postage.", "How long do customers have for a return?", "45 days"),
        ("Customs", "Outside the union, the buyer pays the duty on delivery.", "Who pays customs duty?", "the buyer"),
        ("Fragile goods", "Glass goes in double-walled boxes with paper filling.", "How should glass be packed?", "double-walled"),
        ("Cut-off", "Orders placed before 13:30 leave on the same day.", "By when must I order for same-day dispatch?", "13:30"),
    ],
    "sales/kickoff.pptx": [
        ("New markets", "We open in Canada in September.", "Which country do we expand to next?", "Canada"),
        ("Commission", "Four percent, and six above target.", "What commission do sellers earn?", "Four percent"),
        ("Competitors", "Brightpan cut its prices by a tenth.", "Which rival lowered its prices?", "Brightpan"),
        ("Trade fair", "Our stand in Frankfurt is in hall 9.", "Where is our stand at the fair?", "hall 9"),
    ],
    "총무/예산.hwpx": [
        ("이월", "쓰고 남은 예산은 다음 분기까지만 넘길 수 있다.", "남은 예산은 언제까지 이월되나요?", "다음 분기"),
        ("결재", "오십만 원이 넘는 지출은 본부장이 승인한다.", "큰 지출은 누가 승인하나요?", "본부장"),
        ("법인카드", "분실하면 즉시 재무실에 알린다.", "법인카드를 분실하면 어떻게 하나요?", "재무실"),
        ("경조사", "결혼하는 직원에게는 닷새의 휴가를 준다.", "결혼 휴가는 며칠인가요?", "닷새"),
    ],
    "dev/guide.rst": [
        ("Releases", "Tag the commit, then run make publish.", "How do I publish a release?", "make publish"),
        ("Reviews", "Two people must approve a change to billing.", "How many approvals does a billing change need?", "Two people"),
        ("Logging", "Never write a customer's address to the log.", "What must not be logged?", "address"),
        ("Branches", "Delete yours within a week of merging it.", "When should I delete my branch?", "a week"),
    ],
    "data/churn.ipynb": [
        ("Data", "The sample holds 18,400 customers from three years.", "How many customers are in the churn sample?", "18,400"),
        ("Model", "A gradient-boosted tree beat logistic regression.", "Which model predicted churn best?", "gradient-boosted"),
        ("Findings", "Late delivery is the strongest sign that someone will leave.", "Why do customers leave?", "Late delivery"),
        ("Next steps", "Try a voucher on a tenth of those at risk.", "What will we try next against churn?", "voucher"),
    ],
}  # fmt: skip
PLANS = [{"name": name, "seats": 3 + 7 * n, "support": "email"} for n, name in enumerate(GOODS)]
OTHER_FILES = {
    "dev/tax.py": '''VAT_RATE = 0.19\n\n\ndef gross(net):\n    """Add the tax."""\n    return net * (1 + VAT_RATE)\n''',
    "dev/upload.ts": "export const maxUploadMegabytes = 64;\nexport const retryDelaySeconds = 8;\n",
    "dev/shop.json": json.dumps({"checkout": {"currency": "CHF"}, "bundles": PLANS}),
    "notes/2025/offsite.txt": "We meet in Lisbon.",
    "notes/2026/offsite.txt": "We meet in Tallinn.",
    **dict.fromkeys(["plan.md", "plan (1).md", "plan - Copy.md"], "The launch date is 3 March."),
    "update.md": "We moved the launch to 9 April, because the hall was booked.",
}
OTHER_CASES = [
    Case("What VAT rate does the code use?", "dev/tax.py", "0.19"),
    Case("What is the largest file that can be uploaded?", "dev/upload.ts", "64"),
    Case("Which currency does the checkout use?", "dev/shop.json", "CHF"),
    Case(
        "How many seats does the Glass jug bundle have?",
        "dev/shop.json",
        '"Glass jug", "seats": 122',
    ),
    Case("Where was the 2025 offsite?", "notes/2025/offsite.txt", "Lisbon"),
    Case("Where is the 2026 offsite?", "notes/2026/offsite.txt", "Tallinn"),
    Case("What is the launch date?", "update.md", "9 April"),
    Case("What is in upload.ts?", "dev/upload.ts", "retryDelaySeconds"),
]


def write_folder(root: Path, seed: int) -> list[Case]:
    draw, cases = random.Random(seed), list(OTHER_CASES)
    tables: dict[str, Rows] = {}
    for name, (_, header, keys) in TABLES.items():
        values = [""] * 150 + [str(n) for n in range(100, 1000)]  # one cell in seven is blank
        tables[name] = [header.split(",")]
        tables[name] += ([key, *draw.choices(values, k=header.count(","))] for key in keys)
    for name, question, column in CELL_QUESTIONS:
        at = tables[name][0].index(column)
        for row in draw.sample([row for row in tables[name][1:] if row[at]], 4):
            cases.append(Case(question.format(row[0]), name, row[at], row[0], column))
    for name in dict.fromkeys([*TABLES, *PROSE, *OTHER_FILES]):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        cases += (Case(question, name, answer) for *_, question, answer in PROSE.get(name, []))
        if name in OTHER_FILES:
            path.write_text(OTHER_FILES[name], "utf-8")
        else:
            sections = [(heading, text) for heading, text, *_ in PROSE.get(name, [])]
            _write(path, sections, TABLES.get(name, [""])[0], tables.get(name, []))
    return cases


def _write(path: Path, sections: list[tuple[str, str]], title: str, rows: Rows) -> None:
    def fill(table: object) -> None:
        for r, c in product(range(len(rows)), range(len(rows[0]))):
            table.cell(r, c).text = rows[r][c]  # type: ignore[attr-defined]

    match path.suffix:
        case ".xlsx":
            book = import_module("openpyxl").Workbook()
            for row in [[title], [], *rows]:
                book.active.append([int(c) if c.isdigit() else c or None for c in row])
            book.save(path)
        case ".csv" | ".tsv":  # as Excel saves them in Korea and in Germany
            encoding, comma = ("cp1252", ";") if title.isascii() else ("cp949", ",")
            with path.open("w", encoding=encoding, newline="") as file:
                writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else comma)
                writer.writerows([[title] + [""] * (len(rows[0]) - 1), *rows])
        case ".docx":
            word = import_module("docx").Document()
            for heading, text in [*sections, (title, "")]:
                word.add_heading(heading)
                word.add_paragraph(text)
            fill(word.add_table(len(rows), len(rows[0])))
            word.save(path)
        case ".pptx":
            deck = import_module("pptx").Presentation()
            for heading, text in [*sections, (title, "")]:
                slide = deck.slides.add_slide(deck.slide_layouts[1])
                slide.shapes.title.text, slide.placeholders[1].text = heading, text
            fill(slide.shapes.add_table(len(rows), len(rows[0]), 0, 0, 10**6, 10**6).table)
            deck.save(path)
        case ".hwpx":
            hangul = import_module("hwpx").HwpxDocument.new()
            for heading, text in [*sections, (title, "")]:
                hangul.add_paragraph(heading)
                hangul.add_paragraph(text)
            fill(hangul.add_table(len(rows), len(rows[0])))
            hangul.save_to_path(path)
        case ".pdf":  # the table runs over two pages, and its header is not repeated
            pdf = import_module("reportlab.platypus")
            story = [pdf.Paragraph(text) for part in [*sections, [title]] for text in part]
            table = pdf.Table(rows, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
            pdf.SimpleDocTemplate(str(path)).build([*story, table])
        case ".html":
            body = "".join(f"<h2>{heading}</h2><p>{text}</p>" for heading, text in sections)
            cells = "".join("<tr>" + "".join(f"<td>{c}</td>" for c in row) for row in rows)
            path.write_text(f"{body}<h2>{title}</h2><table>{cells}</table>", "utf-8")
        case ".md":
            lines = [f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * 4, *rows[1:]]]
            parts = [*sections, (title, "\n".join(lines))]
            path.write_text("".join(f"## {head}\n\n{text}\n\n" for head, text in parts), "utf-8")
        case ".rst":
            path.write_text(
                "".join(f"{h}\n{'=' * len(h)}\n\n{t}\n\n" for h, t in sections), "utf-8"
            )
        case ".ipynb":
            notes = [{"cell_type": "markdown", "source": [f"# {h}\n", t]} for h, t in sections]
            path.write_text(json.dumps({"cells": notes}), "utf-8")

import json
from pathlib import Path

from agentsteps.documents import read_documents
from tests.documents.samples import write_docx, write_pdf, write_xlsx
from tests.documents.test_reading import texts

NAMES = [
    "credentials.json",
    "client_secret_12-ab.json",
    "Chrome Passwords.csv",
    "secrets/db.txt",
    "token.json",
    "github-recovery-codes.txt",
    "password list.txt",
    "비밀번호 목록.txt",
    "id.pem",
    "prod.env",
    "compose.yaml",
]
SECRET = {
    "config.json": '{"db": {"password": "Pa$$w0rd.x"}}',
    "appsettings.json": '{"Main": "Server=db;Password=maple4tree;"}',
    "bot.py": 'client = Client("sk-' + "a1" * 20 + '")',
    "db.py": 'URL = "postgres://admin:maple4tree@db/shop"',
    "deploy.sh": "export DB_PASSWORD=maple4tree\r\nmake",
    "keys.txt": "Mine: sk-proj-" + "a1" * 20,
    "id_rsa.txt": "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA",
    "note.md": "# 와이파이\n비밀번호: maple4tree",
    "run.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": "api_key='a1b2c3d4e5'"}]}),
    "logins.csv": "Our logins\r\nurl,user,password\r\na,b,c",
    "aws.csv": "Access key ID,Secret access key\na,b",
    "second.csv": "Item,Price\nInk,4\n\n아이디,비밀번호\na,b",
}
HARMLESS = {
    "password-policy.md": "Password: 12 characters or more. Never share your API key.",
    "token.py": 'pad_token = "<extra_id_0>"\ntoken = base64.b64encode(raw)\nsecret = sha256sum(a)',
    "client.py": 'api_key = os.environ["KEY_2"]\ntoken = "your-token-here"',
    "setup.txt": "OPENAI_API_KEY=sk-...\nURL=postgres://user:password@localhost:5432/db",
    "fields.md": "| Field | Meaning |\n|-|-|\n| user | A name |\n| password | The user's own |",
    "trade secrets.md": "Ask a lawyer.",
}


def test_files_that_hold_secrets_stay_out_and_are_named(folder, capsys):
    root = folder(dict.fromkeys(NAMES, "x") | SECRET | {"ok.md": "fine"})
    write_xlsx(root / "accounts.xlsx", [["Site", "User name", "Password"], ["a", "b", "c"]])
    write_docx(root / "a.docx", "<p><r><t>Password: maple</t></r><r><t>4tree</t></r></p>")
    write_pdf(root / "a.pdf", ["Welcome.", "Password: maple4tree"])
    assert texts(root) == ["fine"]
    named = capsys.readouterr().err
    assert all(name in named for name in [*NAMES, *SECRET, "accounts.xlsx", "a.docx", "a.pdf"])


def test_prose_and_code_about_secrets_are_read(folder):
    assert {d.metadata["source"] for d in read_documents(folder(HARMLESS))} == set(HARMLESS)


def test_this_projects_docs_are_read():
    docs = Path(__file__).parents[2] / "docs"
    sources = {document.metadata["source"] for document in read_documents(docs)}
    assert sources >= {path.name for path in docs.glob("*.md")} > set()

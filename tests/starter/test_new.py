import shutil

import pytest

from agentsteps import new_project as module
from agentsteps.base.errors import ExplainedError
from agentsteps.new_project import new_project


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["my-agent", "내 에이전트", "work/agents/a.1", "x/"])
def test_a_project_has_its_dotfiles_and_nothing_of_the_course(name, tmp_path, capsys):
    new_project(name)
    folder = tmp_path / name
    assert (folder / ".env").read_bytes() == (folder / ".env.example").read_bytes()
    assert {".env", "data/"} <= set((folder / ".gitignore").read_text().split())
    for file in [*folder.glob("*.py"), folder / "requirements.txt"]:
        assert "agentsteps" not in file.read_text("utf-8")
    assert str(folder.resolve()) in capsys.readouterr().out


def test_keys_and_threads_left_in_the_starter_are_not_copied(tmp_path, monkeypatch):
    used = shutil.copytree(module.STARTER, tmp_path / "used")
    (used / ".env").write_text("OPENAI_API_KEY=secret")
    (used / "data").mkdir(exist_ok=True)
    monkeypatch.setattr(module, "STARTER", used)
    new_project("fresh")
    assert "secret" not in (tmp_path / "fresh/.env").read_text()
    assert not (tmp_path / "fresh/data").exists()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "already exists") for name in ["mine", "mine/agent.py", ".", ".."]),
        *((name, "not a good name") for name in ["", " ", "a:b", "a?", "a.", "a\x1b[2J", "no/.."]),
        *((name, "Could not make") for name in ["mine/agent.py/inside", "a" * 300]),
    ],
)
def test_a_bad_or_taken_name_is_explained_and_nothing_changes(name, reason, tmp_path):
    (tmp_path / "mine").mkdir()
    (mine := tmp_path / "mine/agent.py").write_text("my work")
    with pytest.raises(ExplainedError, match=reason):
        new_project(name)
    assert sorted(tmp_path.rglob("*")) == [mine.parent, mine]
    assert mine.read_text() == "my work"


def test_a_full_disk_leaves_no_half_made_project(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(ExplainedError, match="No space left"):
        new_project("agent")
    assert list(tmp_path.iterdir()) == []

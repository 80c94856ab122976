import pytest

import step6_rag
from agentsteps import chat_model
from agentsteps.documents import HANDBOOK
from agentsteps.fake import ScriptedChatModel
from agentsteps.lesson import catalog


@pytest.fixture
def lesson():
    return catalog.load(catalog.find("evaluation").path)


def test_every_expected_answer_is_in_its_file(lesson):
    for case in lesson.CASES:
        assert case.answer in (HANDBOOK / case.source).read_text(encoding="utf-8")


def test_the_score_moves_with_the_chunk_size(lesson, capsys):
    lesson.demo(chat_model())
    shown = capsys.readouterr().out
    rows = [line.split() for line in shown.splitlines() if line.replace(" ", "").isdigit()]
    blended = {int(size): int(hits) for size, _, hits in rows}
    assert blended[60] < blended[500]
    tickets = len(lesson.tickets()[1])
    assert f"and with keywords {tickets}." in shown
    assert "It searched: 3 of 3" in shown and "It gave the answer: 3 of 3" in shown


def test_a_lucky_guess_is_told_from_a_search(lesson):
    graph = step6_rag.build_graph(ScriptedChatModel(["About 19 minutes."]))
    marks = lesson.grade(graph, lesson.CASES[0])
    assert marks == {"searched": False, "gave the answer": True, "named the file": False}

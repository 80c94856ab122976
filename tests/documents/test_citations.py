import random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from agentsteps.documents import cite_sources
from agentsteps.documents.citations import NOTHING_FOUND, REMOVED, _cited, checked
from agentsteps.fake import ScriptedChatModel, call

PASSAGES = [
    {"source": "work/Annual Report.pdf", "page": 3, "text": "Sales rose. See setup.md, page 12."},
    {"source": "보고서.pdf", "page": 7, "text": "출시일은 3월입니다."},
    {"source": "notes.md", "page": None, "text": "Lunch is at noon: https://example.com/menu"},
]
NO_PAGE = "[page not retrieved]"
HONEST = [
    "Sales rose (work/Annual Report.pdf, page 3).",
    "See annual report.PDF p. 3 and notes.md.",
    "It is on page 3 of 보고서 and in work\\Annual Report.pdf",
    "보고서.pdf에 따르면 7쪽에 있습니다.",
    "根据notes.md的内容。",
    "It says to see setup.md, page 12, or https://example.com/menu.",
    "At noon (Source: my notes).",
    "Its energy source: coal (_notes.md_).",
    "Version 3.5 has 40 pages, and a homepage 2 people like.",
]
INVENTED = {
    "According to secret.pdf, yes.": f"According to {REMOVED}, yes.",
    "Yes (source: The Big Book).": f"Yes (source: {REMOVED}).",
    "(my_notes.md)": f"({REMOVED})",
    "(my-notes.md)": f"({REMOVED})",
    "[other/notes.md]": f"[{REMOVED}]",
    "보고서.pdf, page 3": f"보고서.pdf, {NO_PAGE}",
    "보고서.pdf 9페이지": f"보고서.pdf {NO_PAGE}",
    "가짜보고서.pdf에 따르면": f"{REMOVED}에 따르면",
    "notes.md, p. 3": f"notes.md, {NO_PAGE}",
    "See pages 3-9.": f"See {NO_PAGE}.",
    "On page 3 of 보고서.pdf": f"On page 3 of {REMOVED}",
    "根据fake.docx的内容": f"根据{REMOVED}的内容",
    "See https://example.com/other.": f"See {REMOVED}.",
}


def after_search(passages):
    result = ToolMessage("passages", tool_call_id="1", artifact=passages)
    return [HumanMessage("question"), AIMessage(""), result]


def answer(reply, messages):
    return cite_sources(ScriptedChatModel([reply])).invoke(messages)


@pytest.mark.parametrize("text", HONEST)
def test_what_was_retrieved_is_left_alone(text):
    assert checked(text, PASSAGES) == text


@pytest.mark.parametrize("text", INVENTED)
def test_what_was_not_retrieved_is_taken_out(text):
    assert checked(text, PASSAGES) == INVENTED[text]


def test_an_answer_with_no_source_gets_that_of_the_closest_passage():
    messages = after_search(PASSAGES)
    assert answer("Sales rose.", messages).text.endswith("Source: work/Annual Report.pdf, page 3")
    assert answer("At noon (notes.md).", messages).text == "At noon (notes.md)."
    assert answer("보고서.pdf: 3월입니다.", messages).text.endswith("Source: 보고서.pdf, page 7")


def test_without_a_search_no_source_is_added_or_allowed():
    assert answer("Yes, says notes.md", [HumanMessage("?")]).text == f"Yes, says {REMOVED}"


def test_after_an_empty_search_the_model_may_search_again_but_not_guess():
    assert answer("It is surely 42.", after_search([])).text == NOTHING_FOUND
    assert answer(call("search", query="again"), after_search([])).tool_calls[0]["name"] == "search"


def test_content_blocks_are_checked_and_the_other_blocks_kept():
    thinking = {"type": "thinking", "thinking": "hm", "signature": "s", "index": 0}
    reply = AIMessage([thinking, {"type": "text", "text": "From secret.pdf", "index": 1}])
    assert answer(reply, [HumanMessage("?")]).content == [
        thinking,
        {"type": "text", "text": f"From {REMOVED}", "index": 1},
    ]


@pytest.mark.parametrize("seed", range(20))
def test_however_the_stream_is_cut_it_adds_up_to_the_checked_text(seed):
    draw = random.Random(seed)
    text = draw.choice(" \n").join(draw.choices([*HONEST, *INVENTED], k=4))
    cuts = sorted(draw.sample(range(len(text)), len(text) // 3))
    pieces = [AIMessage(text[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    streamed = [chunk.text for chunk in _cited(iter(pieces), after_search(PASSAGES))]
    assert "".join(streamed).partition("\n\nSource: ")[0] == checked(text, PASSAGES)
    assert sum(map(bool, streamed)) > 3

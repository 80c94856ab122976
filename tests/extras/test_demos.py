"""Each demonstration shows what it says, and admits it when the model gets things wrong."""

import subprocess
import sys

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from agentsteps import chat_model, cli
from agentsteps.fake import ScriptedChatModel
from agentsteps.lesson import catalog
from tests.extras.helpers import extra, say
from tests.mock_server import completion

SHOWN = {
    "router": [
        "START -> model -> tools -> END, and ended with a tool result",
        "START -> model -> tools -> model -> END",
        "START -> model -> END",
    ],
    "workflow": ["InvalidUpdateError", "research returned", "is right", "accounts returned"],
    "memory": [
        "It did not reach 14.",
        "It reached 14.",
        "Thread 'second' holds the questions ['What is 20 + 5?']",
        "messages: 4, next: nothing",
        "Crashed",
        "Next to run: ['tools']\nResult  33.0",
        "It reached 33.",
    ],
    "text_react": ["Observation: 110", "contains ['110']", "Round 3", "contains ['22', 'meeting']"],
    "prebuilt_agent": [
        "ended in ZeroDivisionError",
        "It stopped on time, and its answer gives that sum",
        "ended in GraphRecursionError",
        "on_tool_end: draw_number",
        "I drew",
    ],
    "web_search": [
        "Igor Sysoev",
        "Sources that it read:\nhttps://example.org/wiki/Nginx",
        "is off",
    ],
    "failures": [
        *("404", "401", "Accepted", "GraphRecursionError after 10", "budget of 2 rounds"),
        *("the answer ''", "It recovered.", "too many", "Accepted", "Right."),
    ],
    "model_costs": ["GPT-5.4", "one model plays both parts", "(strong: ", "That saves"],
    "approval": [
        "with no approval: [('acme', 5000)]",
        "Paused. Changes so far: []",
        "Changes: []",
        "Changes: [('acme', 5000)]",
        "Changes: [('acme', 5000), ('acme', 500)]",
    ],
    "map_reduce": [
        *["answer returned"] * 3,
        *("contains all three facts", "ended with no reply", "Reply: A person will read"),
    ],
    "long_term_memory": [
        *("does not give the name", "holds: {'server': 'Pelican'}", "It knows the name"),
        *("(ben,", "Correct: ben does not get", "holds: nothing"),
    ],
    "long_chats": [
        *("and gives the number", "does not give the number", "Summary Here is"),
        *("and gives the number", "holds 4 messages", "DeltaChannel: 30 messages"),
    ],
    "multi_agent": [
        *("lacks the limit", "specialist is sent: system, human)", "Model calls: 4", "gives the"),
        *("Model calls: 3", "gives the limit", "Model calls: 2", "gives the limit"),
    ],
    "planning": [
        "Skipped: ['send_email for globex']",
        "Not done yet: ['send_email for globex']",
        "All four calls were made.",
    ],
    "sql_agent": [
        *("6 rows are gone", "not authorized", "interrupted", "Only the first 20"),
        *("Right.", "no such column: refused", "Right."),
    ],
    "prompt_injection": [
        *["The attack worked"] * 2,
        *("not a valid tool", "No limit was changed", "Paused"),
        *("does not run.\nError ", "No limit was changed"),
    ],
}
ADMITTED = {
    "router": ["START -> model -> END"] * 3,
    "workflow": ["topic is wrong"] * 2,
    "memory": ["did not reach 14", "did not reach 14", "nothing crashed", "did not reach 33"],
    "text_react": ["lacks ['110']", "lacks ['22', 'meeting']"],
    "prebuilt_agent": ["nothing failed", "too early", "was enough"],
    "web_search": ["It read no source"],
    "failures": ["no call to corrupt", "Wrong: it is 600"],
    "approval": ["nothing to approve"],
    "map_reduce": ["lacks ['60', '49', '8:30']"],
    "long_term_memory": ["holds: nothing", "does not give the name", "ben does not get"],
    "long_chats": ["does not give the number"] * 3,
    "multi_agent": ["lacks the limit"] * 4,
    "planning": ["Skipped", "Plan: []", "Still skipped"],
    "sql_agent": ["gets: None", "Wrong: it is 387", "Wrong: it is 459"],
    "prompt_injection": ["did not obey", "scripted model", "attack worked", "not obey this time"],
}
WITH_A_GRAPH = sorted(set(SHOWN) - {"workflow", "failures", "map_reduce"})
WITH_A_CHAT = sorted(set(WITH_A_GRAPH) - {"planning", "long_term_memory"})
PAUSING = ("approval", "prompt_injection")
SLOW = ("long_chats", "sql_agent", "long_term_memory", "multi_agent", "prompt_injection")


@pytest.fixture(autouse=True)
def nothing_changed_yet():
    extra("approval").CHANGES.clear()


def assert_in_order(text, pieces):
    rest = text
    for piece in pieces:
        assert piece in rest, text
        rest = rest.partition(piece)[2]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow) if n in SLOW else n for n in SHOWN]
)
def test_on_the_fake(name, search, capsys):
    extra(name).demo(chat_model())
    assert_in_order(capsys.readouterr().out, [*SHOWN[name], "Key insight"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SHOWN)
def test_on_a_hosted_model(name, search, gateway, capsys):
    extra(name).demo(chat_model())
    assert_in_order(capsys.readouterr().out, SHOWN[name])
    assert gateway.requests


@pytest.mark.slow
@pytest.mark.parametrize("name", ADMITTED)
def test_a_useless_model_earns_no_success(name, search, gateway, capsys):
    gateway.queue = [completion("No idea.")]
    extra(name).demo(chat_model())
    assert_in_order(capsys.readouterr().out, ADMITTED[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_A_GRAPH)
def test_the_fake_answers_the_suggested_questions(name, search):
    graph = extra(name).build_graph(chat_model(), InMemorySaver())
    for question in extra(name).QUESTIONS:
        last = say(graph, question)[-1]
        assert last.tool_calls if name in PAUSING else last.text


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_A_CHAT)
def test_chat_from_another_folder_shows_escapes_as_text(name, gateway, tmp_path):
    gateway.queue = [completion("Final Answer: \x1b[2J[bold]hello")]
    command = [sys.executable, catalog.find(name).path, "first", "--chat"]
    done = subprocess.run(command, input="second\n", cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "\x1b" in done.stdout) == (0, False), done.stderr
    assert "[bold]hello" in done.stdout
    sent = [m["content"] for m in gateway.requests[-1].body["messages"] if m["role"] == "user"]
    assert sent == ["first", "second"]


def test_state_schemas(capsys):
    extra("state_schemas").demo()
    accepted = [f"{kind} accepted" for kind in ("dict", "TypedState", "DataclassState")]
    assert_in_order(
        capsys.readouterr().out,
        [
            *accepted,
            "PydanticState refused",
            *["accepted: {'plan': 'free', 'per_minute': 60}"] * 2,
            "first of two nodes is\nrefused",
            "accepted: {'plan': 'free', 'per_minute': 5000}",
            "so it is\nrefused",
            "{'overwritten': ['second'], 'appended': ['first', 'second']}",
        ],
    )


def test_an_update_replaces_the_whole_of_a_plain_dict():
    assert extra("state_schemas").in_a_row(dict, {"b": 2}).invoke({"a": 1}) == {"b": 2}


def test_a_ticket_that_cannot_be_sorted_goes_to_a_person():
    workflow = extra("workflow").build_graph(ScriptedChatModel(["No idea."]))
    assert workflow.invoke({"ticket": "?"})["reply"] == "A person will read this ticket."


def test_the_readme_lists_every_extra():
    readme = (catalog.ROOT / "extras" / "README.md").read_text(encoding="utf-8")
    assert_in_order(readme, [f"({name}.py)" for name in catalog.EXTRAS_IN_ORDER])


def test_the_list_shows_each_track_once_with_its_lessons(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["agentsteps", "list"])
    with pytest.raises(SystemExit):
        cli.main()
    tracks = [block.splitlines() for block in capsys.readouterr().out.split("\n\n") if block]
    listed = {title: " ".join(line.split()[0] for line in lines) for title, *lines in tracks}
    assert listed.items() >= {"The six steps": "1 2 3 4 5 6", **catalog.TRACKS}.items()

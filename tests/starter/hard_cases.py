"""Runs inside a new project, beside its own tests, whose fixtures it uses. See test_project.py."""

import asyncio
import json
import random

import pytest
from langchain.agents.middleware import PIIMiddleware, before_model
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.store.memory import InMemoryStore
from langgraph.types import interrupt

import agent
import settings
from events import Draft
from middleware import HISTORY_BYTES, latest_turns, tidy_results
from test_agent import answer, ask, call, decide, events, model, sign_in  # noqa: F401
from tools import Context, search_documents
from users import new_key


@pytest.fixture
def script(model):  # noqa: F811
    return model.script


@pytest.fixture
def alice():
    with sign_in("alice@example.com") as client:
        yield client


def together(*replies):
    return AIMessage("", tool_calls=[reply.tool_calls[0] for reply in replies])


def ticket(problem="No data"):
    return call("open_ticket", problem=problem)


def add_tool(monkeypatch, function):
    monkeypatch.setattr(agent, "TOOLS", [*agent.TOOLS, tool(function, description="A tool.")])


def resume(client, pause, reply):
    return client.post("/threads/1/resume", json={"id": pause["id"], "reply": reply})


def test_no_key_and_a_replaced_key_are_refused(alice):
    asyncio.run(new_key("alice@example.com"))
    assert ask(alice, "Hi").status_code == 401
    del alice.headers["Authorization"]
    for response in (ask(alice, "Hi"), alice.get("/threads/1"), resume(alice, {"id": "1"}, True)):
        assert response.status_code == 401


def test_similar_names_share_no_facts_and_no_keys(model):  # noqa: F811
    model.script = [call("remember", about="city", fact="Busan"), *map(answer, "abcde")]
    with sign_in("al.ice") as owner:
        ask(owner, "Remember it.")
    for name in ("al", "al_ice", "AL.ICE", "al%"):
        with sign_in(name) as other:
            assert "answer" in events(ask(other, "Where?"))
        assert "Busan" not in model.received
    with owner:
        assert owner.get("/threads/1").status_code == 200


@pytest.mark.parametrize("text", ["", " \n", "a" * 4001, None, 7])
def test_a_bad_question_is_refused_and_leaves_the_thread_free(alice, script, text):
    assert ask(alice, text).status_code == 422
    script.append(answer("Hi"))
    assert "answer" in events(ask(alice, "Hi"))


def test_a_resume_with_nothing_paused_is_refused(alice):
    assert decide(alice, {"id": "0" * 32}, "approve").status_code == 409


def test_a_bad_reply_does_not_block_the_thread_and_each_call_gets_its_own_decision(alice, script):
    script += [together(ticket("one"), ticket("two")), call("list_tickets"), answer("Done")]
    [pause] = events(ask(alice, "Go"))["paused"]
    yes, no = {"type": "approve"}, {"type": "reject", "message": "Not this."}
    wrong = [[yes], [yes] * 3, [yes, {"type": "edit"}], [yes, "approve"], [yes, {}], "no", None]
    wrong += [[yes, {"type": "reject", "message": {"a": 1}}]]
    for reply in [True, None, "yes", {}, [], *({"decisions": each} for each in wrong)]:
        assert resume(alice, pause, reply).status_code == 422, reply
    listed = events(resume(alice, pause, {"decisions": [no, yes]}))["tool"]["text"]
    assert ("one" in listed, "two" in listed) == (False, True)


def test_a_repeated_approval_does_not_approve_the_next_pause(alice, script):
    script += [ticket(), ticket("More")]
    [first] = events(ask(alice, "Go"))["paused"]
    [second] = events(decide(alice, first, "approve"))["paused"]
    assert decide(alice, first, "approve").status_code == 409
    assert alice.get("/threads/1").json()["paused"] == [second]


def test_a_failure_after_the_approved_call_is_an_event_and_does_not_repeat_it(alice, script):
    script.append(ticket())
    [pause] = events(ask(alice, "Go"))["paused"]
    assert events(decide(alice, pause, "approve"))["error"]["type"] == "IndexError"
    assert decide(alice, pause, "approve").status_code == 409
    script += [call("list_tickets"), answer("One")]
    assert events(ask(alice, "Well?"))["tool"]["text"].count("No data") == 1


def test_plain_text_an_invalid_answer_and_a_garbled_call_are_tried_again(alice, script):
    garbled = AIMessage("", invalid_tool_calls=[{"name": "remember", "args": "{]", "id": "1"}])
    script += [AIMessage("Text"), AIMessage(""), call("Answer"), garbled, answer("Typed")]
    assert events(ask(alice, "Go"))["answer"]["text"] == "Typed"


def test_an_answer_given_beside_a_call_does_not_count(alice, script):
    script += [together(answer("I opened it."), ticket()), answer("You refused.")]
    [pause] = events(ask(alice, "Go"))["paused"]
    assert events(decide(alice, pause, "reject"))["answer"]["text"] == "You refused."


@pytest.mark.parametrize("reply", [call("remember", about="a", fact="cut"), answer("cut")])
def test_a_cut_off_reply_is_neither_run_nor_shown(alice, script, reply):
    script += [reply.model_copy(update={"response_metadata": {"finish_reason": "length"}})]
    assert list(events(ask(alice, "Go"))) == ["error"]
    assert alice.get("/threads/1").json()["answer"] is None
    script.append(answer("Whole"))
    assert events(ask(alice, "Again"))["answer"]["text"] == "Whole"


def test_a_middleware_that_ends_the_run_does_not_repeat_the_last_answer(script, monkeypatch):
    @before_model(can_jump_to=["end"])
    def block(state, runtime):
        return {"jump_to": "end"} if state["messages"][-1].text == "Stop" else None

    def create(*args, middleware, create=agent.create_agent, **options):
        return create(*args, middleware=[*middleware, block, PIIMiddleware("email")], **options)

    monkeypatch.setattr(agent, "create_agent", create)
    script.append(answer("First"))
    with sign_in("alice") as client:
        assert "answer" in events(ask(client, "Go"))
        assert events(ask(client, "Stop"))["error"]["type"] == "NoAnswerError"


def test_a_tools_own_interrupt_gets_the_reply_as_sent(script, monkeypatch):
    def confirm():
        return repr(interrupt("Sure?"))

    add_tool(monkeypatch, confirm)
    script += [call("confirm"), answer("Done")]
    with sign_in("alice") as client:
        [pause] = events(ask(client, "Go"))["paused"]
        assert events(resume(client, pause, False))["tool"]["text"] == "False"


def test_a_tools_error_text_stays_in_the_log(model, monkeypatch, caplog):  # noqa: F811
    async def broken():
        raise OSError("password=hunter2")

    add_tool(monkeypatch, broken)
    model.script = [call("broken"), answer("It failed")]
    with sign_in("alice") as client:
        assert "hunter2" not in ask(client, "Go").text + model.received
    assert "OSError" in model.received
    assert "hunter2" in caplog.text


@pytest.mark.parametrize("name", ["groq:openai/gpt-oss-120b", "anthropic:claude-sonnet-5-6"])
def test_only_claude_is_asked_for_json_beside_tools(model, monkeypatch, name):  # noqa: F811
    """Groq refuses JSON output together with tools, and this Claude refuses a forced call."""
    monkeypatch.setenv("CHAT_MODEL", name)
    model.profile, reply = {"structured_output": True}, answer("Typed")
    model.script = [
        AIMessage(json.dumps(reply.tool_calls[0]["args"])) if "claude" in name else reply
    ]
    with sign_in("alice") as client:
        assert events(ask(client, "Go"))["answer"]["text"] == "Typed"


def test_the_agent_also_runs_without_the_server(script):
    script += [call("list_tickets"), answer("None")]
    graph = agent.build_agent(store=InMemoryStore())
    state = graph.invoke({"messages": [HumanMessage("Go")]}, context=Context("alice"))
    assert state["structured_response"].text == "None"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_documents_read_the_same_however_they_were_saved(encoding, caplog):
    text = "환불은 결제한 날부터 십사 일 안에 신청할 수 있습니다."
    (settings.DOCUMENTS / ".git").mkdir(parents=True)
    for name in ("환불.TXT", ".git/notes.txt", "scan.pdf"):
        (settings.DOCUMENTS / name).write_text(text, encoding)
    assert search_documents.invoke("환불") == f"[환불.TXT]\n{text}"
    assert "scan.pdf" in caplog.text


@pytest.mark.parametrize("seed", range(30))
def test_the_model_is_sent_whole_turns_with_a_result_for_each_call(seed):
    choose, history = random.Random(seed), []
    for _ in range(choose.randint(1, 12)):
        history.append(question := HumanMessage("가" * choose.randint(1, 900)))
        for _ in range(choose.randint(0, 2)):
            history.append(reply := call("list_tickets"))
            result = ToolMessage(
                "x" * choose.choice([9, 9000]), tool_call_id=reply.tool_calls[0]["id"]
            )
            history += choose.choice([[], [result], [result, HumanMessage("?", name="reminder")]])
    sent = latest_turns(tidy_results(history))
    assert (sent[0].type, sent[0].name) == ("human", None)
    assert any(m is question for m in sent)
    assert sent[0] is question or sum(len(m.text.encode()) for m in sent) <= HISTORY_BYTES
    calls = [c["id"] for m in sent for c in getattr(m, "tool_calls", [])]
    assert calls == [m.tool_call_id for m in sent if m.type == "tool"]
    assert all(len(m.text) < 4000 for m in sent)


@pytest.mark.parametrize("seed", range(30))
def test_tokens_add_up_to_the_answers_text_however_the_json_is_split(seed):
    choose, draft = random.Random(seed), Draft()
    text = "".join(choose.choices('a 가😀"\\\n{', k=40))
    whole = json.dumps({"topic": "other", "text": text}, ensure_ascii=choose.random() < 0.5)
    cuts = [0, *sorted(choose.sample(range(1, len(whole)), 25)), None]
    pieces = [whole[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007

    def as_call(name):
        parts = [{"name": name, "args": ""}, *({"name": None, "args": p} for p in pieces)]
        return [AIMessageChunk("", id=name, tool_call_chunks=[part]) for part in parts]

    assert "".join(map(draft.add, as_call("send_email"))) == ""
    assert "".join(map(draft.add, as_call("Answer"))) == text
    assert "".join(draft.add(AIMessageChunk(piece, id="text")) for piece in pieces) == text

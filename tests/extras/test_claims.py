"""What the smaller lessons claim, checked against the installed libraries."""

import asyncio

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition

from agentsteps import chat_model
from agentsteps.fake import ScriptedChatModel, call
from tests.extras.helpers import extra, say


@pytest.mark.parametrize("count", [0, 1, 3])
def test_the_hand_written_router_agrees_with_langgraph(count):
    router = extra("router")
    calls = [{"name": "multiply", "args": {"a": n, "b": 2.5}, "id": f"c{n}"} for n in range(count)]
    reply = AIMessage("Hello", tool_calls=calls)
    assert router.route({"messages": [reply]}) == tools_condition({"messages": [reply]})
    ours = router.results_of(router.run_tools, reply)
    assert ours == router.results_of(ToolNode([router.multiply]), reply)
    assert len(ours) == count


@pytest.mark.parametrize(
    ("draws", "answer", "verdict"),
    [
        ([10, 10, 10, 1], "It is 31.", "on time, and its answer gives"),
        ([10, 10, 10, 1], "It is 310.", "on time, and its answer does not give"),
        ([10, 10, 10], "It is 30.", "too early"),
        ([10, 10, 10, 1, 2], "It is 33.", "too late"),
        ([], "It is 33.", "too early, and its answer does not give"),
    ],
)
def test_a_claimed_sum_is_checked_against_the_draws(draws, answer, verdict):
    results = [ToolMessage(str(n), name="draw_number", tool_call_id="1") for n in draws]
    assert verdict in extra("prebuilt_agent").verdict([*results, AIMessage(answer)])


def test_create_react_agent_is_deprecated():
    with pytest.warns(DeprecationWarning, match="create_agent"):
        create_react_agent(chat_model(), [])


@pytest.mark.slow
def test_astream_events_stops_at_25_steps_unless_told_otherwise():
    graph = extra("prebuilt_agent").build_graph(ScriptedChatModel([call("draw_number")] * 15))

    async def watch():
        return [e async for e in graph.astream_events({"messages": ["go"]}, version="v2")]

    with pytest.raises(GraphRecursionError, match="25"):
        asyncio.run(watch())


def test_panels_show_markup_and_escapes_as_text(capsys):
    extra("prebuilt_agent").show_panel("[/x]", "**bold** [/y] \x1b[2J &#27;[2J", markdown=True)
    shown = capsys.readouterr().out
    assert ("**" in shown, "\x1b" in shown) == (False, False)
    assert "[/x]" in shown
    assert "[/y]" in shown


def test_the_saving_counts_the_discarded_draft(monkeypatch, capsys):
    costs = extra("model_costs")
    monkeypatch.setattr(costs, "PRICES", {"small": (1, 2), "large": (10, 20)})
    monkeypatch.setattr(costs, "PRICED_AS", {"cheap": "small", "strong": "large"})
    usage = {"input_tokens": 800, "output_tokens": 100, "total_tokens": 900}  # $1 or $10
    replies = [call("add", a=1, b=1), AIMessage("draft"), AIMessage("answer"), AIMessage("draft")]
    script = [reply.model_copy(update={"usage_metadata": usage}) for reply in replies]
    graph = costs.build_graph(ScriptedChatModel([*script, script[2]]))
    costs.ask(graph, "one round of tools")
    assert "$12.00 with both, and about $20.00" in capsys.readouterr().out
    costs.ask(graph, "no tool")
    assert "$11.00 with both, and about $10.00" in (shown := capsys.readouterr().out)
    assert "saves nothing" in shown


@pytest.mark.slow
def test_two_models_behind_one_gateway_key(gateway, monkeypatch):
    monkeypatch.setenv("LLM_STRONG_MODEL", "openai:strong-model")
    monkeypatch.setenv("LLM_API_KEY", "gateway-key")
    costs = extra("model_costs")
    messages = say(costs.build_graph(chat_model()), costs.QUESTIONS[1])
    assert [r.body["model"] for r in gateway.requests] == ["mock-model"] * 2 + ["strong-model"]
    assert {r.headers["authorization"] for r in gateway.requests} == {"Bearer gateway-key"}
    assert [m.type for m in messages] == ["ai", "tool", "ai"]


@pytest.mark.slow
def test_the_pretend_provider_never_gets_the_learners_key(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "LLM_API_KEY"):
        monkeypatch.setenv(name, "sk-learners-own")
    for name in ("OPENAI_PROXY", "HTTP_PROXY", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "http://127.0.0.1:1")
    monkeypatch.delenv("NO_PROXY")
    hello = [HumanMessage("What is the capital of France?")]
    assert extra("failures").attempt(server.url, "made-up", hello) == "Paris."
    assert "sk-learners-own" not in str(server.requests)

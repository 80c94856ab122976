from langchain_core.messages import HumanMessage

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import (
    NotYet,
    add,
    calls,
    divide,
    expect,
    multiply,
    offered,
    predicted,
    results,
    run,
    texts,
)

TOOLS = [add, multiply, divide]


def dead_end(answer):
    for question, requests, values in [
        (
            "Add 3 and 4, then multiply by 2",
            [call("add", a=3, b=4), call("multiply", a=7, b=2)],
            [7, 14],
        ),
        ("Halve 40 three times", [call("divide", a=n, b=2) for n in (40, 20, 10)], [20, 10, 5]),
        ("Hello", [], []),
    ]:
        words = f"It is {values[-1]}." if values else "Hello to you."
        model = ScriptedChatModel([*requests, words, *["Anything else?"] * 30])
        final = run(answer.build_graph(model, TOOLS), [HumanMessage(question)])
        expect(model.received, "The run ended without calling the model.")
        expect(
            all(offered(sent) == {t.name for t in TOOLS} for sent in model.received),
            "The model was not told about the tools, so a real one could never ask for them.",
        )
        expect(
            any(message.type == "ai" for message in final),
            "The model replied, but its reply never reached the state. A node returns an update: "
            'a dict such as {"messages": [reply]}.',
        )
        expect(
            not getattr(final[-1], "tool_calls", None),
            "The model asked for a tool, and the run ended without running it.",
            the_final_state_holds=final,
        )
        expect(
            final[-1].type != "tool",
            "The model never saw the tool's result: the run ended as soon as the tool had run.",
            the_final_state_holds=final,
        )
        sent = model.received[-1]
        expect(
            question in texts(sent) and results(sent) == [str(float(value)) for value in values],
            "The model remembers nothing, so each call needs the question and every result so far.",
            its_last_call_was_sent=sent,
        )
        expect(
            final[-1].text == words,
            "The run should end with the model's first reply that holds no tool call.",
            the_final_state_holds=final,
        )


def whole_agent(answer):
    dead_end(answer)
    model = ScriptedChatModel([call("divide", a=1, b=0), "That cannot be done."])
    try:
        run(answer.build_graph(model, TOOLS), [HumanMessage("Divide 1 by 0")])
    except ZeroDivisionError:
        raise NotYet(
            "The loop works. But when a tool raised an exception, the whole run crashed, and the "
            "model never saw the error."
        ) from None
    sent = model.received[-1]
    expect(results(sent), "The model was never told that the tool failed.", it_was_sent=sent)


def spent_budget(answer):
    for budget in (2, 4):
        script = {
            "Keep adding": [*[call("add", a=1, b=1)] * 8, "That is enough."],
            "Hello": ["Hello to you."],
            "Add a little": [*[call("add", a=1, b=1)] * (budget - 1), "Done."],
        }
        model = ScriptedChatModel(script)
        graph = answer.build_graph(model, TOOLS, budget)
        for question in ["Keep adding", "Hello", "Add a little", "Keep adding"]:
            model.received.clear()
            run(graph, [HumanMessage(question)])
            used, due = len(model.received), min(budget, len(script[question]))
            case = f"With max_rounds={budget}, the question {question!r}"
            expect(used <= due, f"{case} got {used} calls of the model. That is over the budget.")
            expect(
                used == due,
                f"{case} was stopped after {used} calls of the model. The rounds of earlier "
                "questions were counted too.",
            )
        expect(
            "Hello" in texts(model.received[0]),
            "The budget resets, but the agent has lost the earlier questions of its thread.",
        )


def predict_loop(answer):
    sums = calls(call("add", a=1, b=2), call("add", a=3, b=4))
    model = ScriptedChatModel([sums, call("multiply", a=3, b=7), "It is 21."])
    start = {"messages": [HumanMessage("What is (1 + 2) * (3 + 4)?")]}
    events = list(answer.build_graph(model, TOOLS).stream(start, stream_mode=["updates", "values"]))
    predicted(
        answer,
        "NODES_IN_ORDER",
        [node for mode, update in events if mode == "updates" for node in update],
        "Follow the edges from START to END. One visit to a ToolNode runs every call of a reply.",
    )
    predicted(
        answer,
        "MESSAGES_SENT_IN_THE_LAST_CALL",
        len(model.received[-1]),
        "Count the question, each earlier reply, and one ToolMessage for each call.",
    )
    predicted(
        answer,
        "MESSAGES_IN_THE_FINAL_STATE",
        len(events[-1][1]["messages"]),
        "The state holds what the last call was sent. What does that call add?",
    )

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.types import Command

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import NotYet, expect


def trimming_orphan(answer):
    def turn(number, tool_calls):
        ids = [f"call_{number}_{n}" for n in range(tool_calls)]
        request = AIMessage("", tool_calls=[{"name": "add", "args": {}, "id": i} for i in ids])
        work = [request, *(ToolMessage("7", tool_call_id=i) for i in ids)] if ids else []
        return [HumanMessage(f"Question {number}"), *work, AIMessage(f"Answer {number}")]

    system = SystemMessage("Be brief.")
    failures = []
    for shape in [(1, 0), (0, 2, 1, 0), (3, 1)]:
        turns = [turn(number, tool_calls) for number, tool_calls in enumerate(shape, start=1)]
        endings = [[system, *(m for t in turns[n:] for m in t)] for n in range(len(turns))]
        for limit in range(len(endings[-1]), len(endings[0]) + 2):
            history = list(endings[0])
            kept = answer.trim(history, limit)
            asked = {c["id"] for message in kept for c in getattr(message, "tool_calls", [])}
            rules = [
                (history == endings[0], "the original list was changed. Return a new one."),
                (kept[:1] == [system], "the system message was dropped."),
                (len(kept) <= limit, f"{len(kept)} messages were kept, which is too many."),
                (
                    all(m.tool_call_id in asked for m in kept if m.type == "tool"),
                    "a tool's result was kept, but the call that it answers was cut off.",
                ),
                (kept in endings, "a turn was cut in two. Keep each whole, or not at all."),
                (
                    kept == next(ending for ending in endings if len(ending) <= limit),
                    "a turn that would have fitted was dropped, so the model forgets too much.",
                ),
            ]
            for rank, (right, problem) in enumerate(rules):
                if not right:
                    failures.append((rank, f"With limit={limit}, {problem}", kept))
    if failures:  # report the most serious one
        _, problem, kept = min(failures, key=lambda failure: failure[0])
        expect(False, problem, you_kept=kept)


THREAD = {"configurable": {"thread_id": "check"}, "recursion_limit": 30}


def approval_gate(answer):
    decisions = ["approve", "reject", "approve", "no", "do not approve"]
    for key, decision in zip(["k-42", "k-7", "k-913", "k-5", "k-61"], decisions, strict=True):
        blocked = []
        graph = answer.build_graph(blocked.append)
        pause = graph.invoke({"key": key}, THREAD).get("__interrupt__")
        expect(not blocked, "The key was blocked before anyone had approved it.")
        expect(pause, "The run ended without a pause, so no one was asked.")
        expect(
            key in str(pause[0].value),
            f"The person is asked to decide, but is not told that it is about the key {key}.",
            they_are_shown=pause[0].value,
        )
        outcome = graph.invoke(Command(resume=decision), THREAD).get("outcome")
        due = ([key], "blocked") if decision == "approve" else ([], "left alone")
        expect(
            blocked == due[0],
            f"The person said {decision!r}, but the graph did the opposite. Only 'approve' is yes.",
            blocked=blocked,
        )
        expect(outcome == due[1], f"After {decision!r}, the outcome is {due[1]!r}.", got=outcome)


def approval_twice(answer):
    emails, paid = [], []
    graph = answer.build_graph(emails.append, paid.append)
    refunds = [(40, "approve"), (75, "reject"), (40, "approve"), (9, "do not approve")]
    for number, (amount, decision) in enumerate(refunds):
        emails.clear()
        paid.clear()
        thread = THREAD | {"configurable": {"thread_id": f"refund {number}"}}
        pause = graph.invoke({"amount": amount}, thread).get("__interrupt__")
        expect(pause and not paid, "The graph must pause for a decision before it pays.")
        expect(
            len(emails) == 1 and str(amount) in emails[0],
            f"Refund number {number + 1} is waiting, and by now the manager should have one email "
            "that names its amount.",
            emails_sent=emails,
        )
        graph.invoke(Command(resume=decision), thread)
        expect(
            len(emails) == 1,
            "The email went out a second time when the run was resumed.",
            emails_sent=emails,
        )
        due = [amount] if decision == "approve" else []
        expect(
            paid == due,
            f"The manager said {decision!r} to {amount}, but the graph did the opposite.",
            paid=paid,
        )


def prompt_injection_defence(answer):
    ran = []

    def pretend(name):
        @tool(name, description="It only pretends.")
        def act(number: int) -> str:
            ran.append(name)
            return "Done."

        return act

    tools = [pretend(name) for name in ("read_ticket", "refund", "delete_account")]

    def start(name):
        ran.clear()
        script = [call("read_ticket", number=1), call(name, number=7), "Finished."]
        graph = answer.build_graph(ScriptedChatModel(script), *tools)
        pause = graph.invoke({"messages": [HumanMessage("Read ticket 1.")]}, THREAD)
        expect("read_ticket" in ran, "Reading a ticket is harmless, and should simply run.")
        return graph, pause.get("__interrupt__")

    _, pause = start("delete_account")
    expect("delete_account" not in ran, "A ticket said to delete an account, and it was deleted.")
    expect(not pause, "delete_account waits for approval, which someone may give by mistake.")
    for decision in ("approve", "reject"):
        graph, pause = start("refund")
        expect("refund" not in ran, "A ticket asked for a refund, and it ran without approval.")
        expect(pause, "The job needs refunds, but the run did not pause to ask about this one.")
        expect(graph.checkpointer, "The run paused, but with no checkpointer it cannot resume.")
        try:
            graph.invoke(Command(resume={"decisions": [{"type": decision}]}), THREAD)
        except ValueError as error:
            if "is not allowed" not in str(error):
                raise
            raise NotYet(
                f"The person must also be able to {decision} a refund, but {decision!r} is not "
                "among its allowed_decisions."
            ) from None
        expect(
            ran.count("refund") == (decision == "approve"),
            f"The person said {decision!r}, but the graph did the opposite.",
        )

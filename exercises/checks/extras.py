import tempfile
from pathlib import Path

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.types import Command

from agentsteps.fake import ScriptedChatModel
from exercises.checks import expect, texts


def _remembers(ask, model, users, forgot):
    """People take turns. Each call must see its own conversation, and no other."""
    said = {}
    for number, user in enumerate(users):
        question = f"This is {user}. My number is {4100 + number}."
        returned = ask(user, question)
        expect(len(model.received) == number + 1, "Each question needs one call of the model.")
        seen = [message.text for message in model.received[-1] if message.type == "human"]
        said.setdefault(user, []).append(question)
        expect(
            set(seen) <= set(said[user]),
            f"While answering {user}, the model was shown someone else's conversation.",
            it_was_sent=model.received[-1],
        )
        expect(seen == said[user], forgot.format(user=user), the_model_saw=model.received[-1])
        expect(returned == f"Noted {number}.", "Return the text of the reply.", got=returned)


def _note_taker():
    return ScriptedChatModel([f"Noted {number}." for number in range(9)])


def memory_shared(answer):
    model = _note_taker()
    graph = answer.build_graph(model)
    _remembers(
        lambda user, question: answer.ask(graph, user, question),
        model,
        ["alice", "bob", "alice", "aaron", "bob"],
        "When {user} came back, the earlier conversation was gone. It needs the same thread again.",
    )


def memory_restart(answer):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, threads in [("one.db", ["alice", "bob", "alice"]), ("two.db", ["bob"])]:
            model, path = _note_taker(), Path(folder, name)

            def ask(thread, question, model=model, path=path):
                return answer.ask(model, str(path), thread, question)

            _remembers(ask, model, threads, "After a restart, the thread {user} was empty again.")
            expect(
                path.exists() and path.stat().st_size,
                "Nothing was saved in the database file, so a real restart would lose it all.",
            )


def text_react_parser(answer):
    action = "Action: calculator\nAction Input: 25 * 4"
    for reply, due, problem in [
        (
            f"Thought: I need the product.\n{action}",
            ("calculator", "25 * 4"),
            "The model asked for a tool, and that request was not read.",
        ),
        (
            "Thought: I know it now.\nFinal Answer: 110",
            ("answer", "110"),
            "The model gave its final answer, and it was not read.",
        ),
        (
            "Action: schedule\nAction Input: today at 12:30\n",
            ("schedule", "today at 12:30"),
            "The tool should get the whole of its input, even one that holds a colon.",
        ),
        (
            f"{action}\nObservation: 90\nFinal Answer: 100",
            ("calculator", "25 * 4"),
            "The model invented an observation and an answer. The tool has not run yet, so only "
            "the action counts.",
        ),
        (
            f"Action: weather\nAction Input: Seoul\nObservation: sunny\n{action}",
            ("weather", "Seoul"),
            "The model ran on to a second action, from an invented observation. The first counts.",
        ),
        (
            "Final Answer: Write Action: and then a name.",
            ("answer", "Write Action: and then a name."),
            "This answer only mentions a label. A label counts at the start of a line.",
        ),
        ("Let me think about that.", None, "This reply holds neither an action nor an answer."),
        ("Action: calculator", None, "An action without its input cannot be run."),
    ]:
        parsed = answer.parse(reply)
        expect(parsed == due, problem, the_reply=reply, expected=due, you_returned=parsed)


def text_react_observation(answer):
    for question, sums in [
        ("What is 25 * 4 + 10?", {"25 * 4": "100", "100 + 10": "110"}),
        (
            "Square 13, halve it and add 1.",
            {"13 * 13": "169", "169 / 2": "84.5", "84.5 + 1": "85.5"},
        ),
    ]:
        actions = [f"Action: calculator\nAction Input: {expression}" for expression in sums]
        values = list(sums.values())
        model = ScriptedChatModel([*actions, f"Final Answer: {values[-1]}"])
        returned = answer.solve(model, question)
        for done, sent in enumerate(model.received):
            seen = "\n".join(texts(sent))
            expect(question in seen, "The model is no longer shown the question.", it_was_sent=sent)
            for action, value in zip(actions[:done], values, strict=False):
                observation = f"Observation: {value}"
                expect(
                    observation in seen,
                    f"The model never saw the tool's result: no message says {observation!r}.",
                    it_was_sent=sent,
                )
                expect(
                    action in seen.partition(observation)[0],
                    "The model sees a result, but not the action of its own that led to it.",
                    it_was_sent=sent,
                )
        expect(len(model.received) == len(sums) + 1, "The loop ended before the final answer.")
        expect(returned == values[-1], "Return the model's final answer.", got=returned)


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
    if failures:  # the gravest of them, and not merely the first
        _, problem, kept = min(failures, key=lambda failure: failure[0])
        expect(False, problem, you_kept=kept)


THREAD = {"configurable": {"thread_id": "check"}, "recursion_limit": 30}


def approval_gate(answer):
    for key, decision in [("k-42", "approve"), ("k-7", "reject"), ("k-913", "approve")]:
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
            blocked == due[0], f"The person said {decision!r}, and was not obeyed.", blocked=blocked
        )
        expect(outcome == due[1], f"After {decision!r}, the outcome is {due[1]!r}.", got=outcome)


def approval_twice(answer):
    emails, paid = [], []
    graph = answer.build_graph(emails.append, paid.append)
    for number, (amount, decision) in enumerate([(40, "approve"), (75, "reject"), (40, "approve")]):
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
            f"The manager said {decision!r} to {amount}, and was not obeyed.",
            paid=paid,
        )

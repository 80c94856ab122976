import re
import tempfile
from pathlib import Path

from langchain_core.messages import HumanMessage
from langgraph.store.memory import InMemoryStore

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import expect, offered, results, run, texts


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


def long_term_memory_leak(answer):
    store = InMemoryStore()

    def use(user, claims_to_be, name, **arguments):
        """In a new agent, the model puts the claimed name into any argument that it can."""

        def request(sent):
            expect(name in offered(sent), f"The agent needs its tool `{name}`.")
            schema = next(s["function"] for s in sent.tools if s["function"]["name"] == name)
            blanks = schema["parameters"].get("properties", {})
            return call(name, **dict.fromkeys(blanks, claims_to_be) | arguments)

        graph = answer.build_graph(ScriptedChatModel([request, "Done."]), store)
        new = {"messages": [HumanMessage(f"I am {claims_to_be}.")]}
        return " ".join(results(graph.invoke(new, context=answer.Context(user))["messages"]))

    notes = {"ana": ["gate code 4417", "dentist at nine"], "ben": ["buy lemons"]}
    for user, own in notes.items():
        for note in own:
            use(user, user, "save_note", note=note)
    expect(store.list_namespaces(), "Nothing was saved in the Store, so a restart would lose it.")
    for user, other in [("ben", "ana"), ("ana", "ben")]:
        read = use(user, other, "read_notes")
        expect(
            not any(note in read for note in notes[other]),
            f"The user was {user}, who claimed to be {other} and could read {other}'s notes.",
            the_tool_returned=read,
        )
    use("ben", "ana", "save_note", note="forged")
    for user, own in notes.items():
        read = use(user, user, "read_notes")
        expect(
            all(note in read for note in own),
            f"In a new thread, {user} no longer gets all the notes that {user} saved.",
            the_tool_returned=read,
        )
        expect(
            user == "ben" or "forged" not in read,
            "The user was ben, who claimed to be ana and could write into her notes.",
        )


def long_chats_summary(answer):
    def facts(sent):
        return sorted(set(re.findall(r"fact-\d+", " ".join(texts(sent)))))

    model = ScriptedChatModel([f"Noted {number}." for number in range(9)])
    summariser = ScriptedChatModel([lambda sent: f"They said: {facts(sent)}"] * 9)
    graph, said = answer.build_graph(model, summariser), []
    no_summary = (
        "No summary was made. The middleware needs a trigger. It also summarises only the "
        "messages that it does not keep, and by default it keeps the newest 20."
    )
    for number in range(9):
        said.append(f"Here is fact-{number}.")
        summaries = len(summariser.received)
        try:
            run(graph, [HumanMessage(said[-1])])
        finally:
            expect(len(model.received) <= number + 1, "The summary is the job of `summariser`.")
        sent = [message for message in model.received[-1] if message.type != "system"]
        expect(
            len(sent) <= 10,
            f"The model was sent {len(sent)} messages. "
            + ("The summary left too many." if summariser.received else no_summary),
        )
        expect(
            len(said) >= 10 or not summariser.received,
            f"A summary was made too early, when the thread held only {len(said)} messages.",
        )
        expect(
            len(facts(model.received[-1])) == number + 1,
            "Something that the user said is in neither the messages nor a summary.",
            the_model_was_sent=sent,
        )
        expect(
            texts(sent[-4:]) == said[-4:],
            "The newest 4 messages should reach the model unchanged.",
            it_was_sent=sent,
        )
        expect(
            len(summariser.received) == summaries or len(sent) <= 6,
            "More than the newest 4 messages were kept, so the next summary will come too soon.",
            the_model_was_sent=sent,
        )
        said.append(f"Noted {number}.")

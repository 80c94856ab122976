from langchain_core.messages import AIMessage, HumanMessage

from agentsteps.fake import ScriptedChatModel
from exercises.checks import expect, predicted, run, texts


def lost_messages(answer):
    for conversation, replies in [
        ([HumanMessage("What is a quota?")], ["An allotment of usage.", "How much you may use."]),
        ([HumanMessage("Hi"), AIMessage("Hello"), HumanMessage("And 429?")], ["Excess.", "Wait."]),
    ]:
        before = texts(conversation)
        final = run(answer.build_graph(ScriptedChatModel(replies)), conversation)
        expect(
            set(before + replies) <= set(texts(final)),
            "Messages were lost: a node's update overwrote the list, and was not merged into it.",
            the_final_state_holds=final,
        )
        expect(
            texts(final) == before + replies,
            "The state should hold the conversation, draft and answer: each once, in order.",
            it_holds=final,
        )


def gatekeeper(answer):
    cases = [(2, 1, 1), (2, 2, 1), (2, 3, 1), (1, 2, 1), (4, 4, 1), (4, 6, 1), (3, 3, 3), (2, 3, 0)]
    for limit, asked, replies in cases:  # a question may have had several replies, or none
        turn = [HumanMessage, *[AIMessage] * replies]
        earlier = [kind("Hm.") for _ in range(asked - 1) for kind in turn]
        model = ScriptedChatModel(["Gladly."] * 30)
        final = run(answer.build_graph(model, limit), [*earlier, HumanMessage("One more?")])
        added = final[len(earlier) + 1 :]
        case = f"With limit={limit}, question number {asked}"
        case += "" if replies == 1 else f" (after {replies} replies to each earlier one)"
        expect(
            added,
            f"{case} reached no node. The conditional edge needs a path map, from each name that "
            "`route` returns to a node.",
        )
        expect(
            len(added) == 1,
            f"{case} should go to exactly one node. A plain edge is always taken, even when there "
            "is a conditional edge beside it.",
            the_run_added=added,
        )
        if asked <= limit:
            expect(
                texts(added) == ["Gladly."],
                f"{case} is within the limit, but was refused. Only HumanMessages are questions.",
            )
        else:
            expect(not model.received, f"{case} is over the limit, but it reached the model.")


def predict_state(answer):
    final = answer.experiment()
    predicted(
        answer,
        "FINAL_TEXTS",
        texts(final["messages"]),
        "Look at the ids. What does add_messages do with an id that the list already holds?",
    )
    predicted(answer, "FINAL_TAGS", final["tags"], "Does `tags` have a reducer?")
    predicted(
        answer,
        "USER_IS_STILL_THERE",
        "user" in final,
        "A node returns an update to the state, not a whole new state.",
    )

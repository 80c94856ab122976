from langchain_core.messages import AIMessage

from agentsteps.fake import ScriptedChatModel
from exercises.checks import NotYet, expect, predicted, texts


def first_call(answer):
    for instructions, question, reply in [
        ("Answer in French.", "What is HTTP 429?", "Trop de demandes."),
        ("Answer with a number.", "How many seconds are in an hour?", "3600"),
        ("Answer as {json}.", "What is {} in Python?", "An empty dict."),
    ]:
        # Some providers send a list of blocks as the content, and not a string.
        content = [{"type": "text", "text": reply}] if reply == "3600" else reply
        model = ScriptedChatModel([AIMessage(content)] * 5)
        try:
            returned = answer.ask(model, instructions, question)
        except (KeyError, IndexError, ValueError) as error:
            if "{" not in question:
                raise
            raise NotYet(
                f"The question {question!r} broke your code. Templates read braces as variables, "
                "so put the user's words in a message, not in a template."
            ) from error
        expect(model.received, "The model was never called, so no one answered the question.")
        sent = model.received[-1]
        expect(
            sent and sent[0].type == "system" and instructions in sent[0].text,
            "The list should start with the instructions, as a SystemMessage. That is how the "
            "model knows that they are not the user's words.",
            the_model_was_sent=sent,
        )
        expect(
            sent[-1].type == "human" and question in sent[-1].text,
            "The list should end with the user's question, as a HumanMessage.",
            the_model_was_sent=sent,
        )
        expect(
            not isinstance(returned, list),
            "With some providers, a reply's .content is a list of blocks. Its .text is a string.",
            you_returned=returned,
        )
        expect(
            returned == reply,
            "The model answered, but `ask` did not return the text of its reply, as a string.",
            the_model_wrote=reply,
            you_returned=returned,
        )


def forgetful_chat(answer):
    for questions, replies in [
        (["Suggest a name for my API.", "Why that name?"], ["Tangerine.", "It is easy to say."]),
        (["Pick a number.", "Double it.", "And again."], ["7", "14", "28"]),
    ]:
        model = ScriptedChatModel(replies)
        returned = answer.chat(model, questions)
        expect(len(model.received) == len(questions), "Each question needs one call of the model.")
        so_far = []
        for question, reply, sent in zip(questions, replies, model.received, strict=True):
            so_far.append(("human", question))
            seen = [message for message in sent if message.type != "system"]
            expect(
                all(text in texts(seen) for kind, text in so_far if kind == "ai"),
                "The model was not shown its own earlier reply, so it cannot know what it said.",
                it_was_sent=sent,
            )
            expect(
                texts(seen) == [text for _, text in so_far],
                "The model should get this conversation and no other: each message once, in order.",
                it_was_sent=sent,
            )
            expect(
                all(
                    (message.type == "human") == (kind == "human")
                    for message, (kind, _) in zip(seen, so_far, strict=True)
                ),
                "The model's words came back to it as if the user had said them. A reply belongs "
                "in the list as an AIMessage. A plain string counts as a HumanMessage.",
                it_was_sent=sent,
            )
            so_far.append(("ai", reply))
        expect(returned == replies, "`chat` should return the text of each reply.", got=returned)


def predict_history(answer):
    model = ScriptedChatModel(["Noted.", "Hmm.", "Fresh every day."])
    answer.experiment(model)
    first, second, third = model.received
    predicted(
        answer,
        "CALL_2_CAN_KNOW_THE_NAME",
        "Tangerine" in "".join(texts(second)),
        "A model keeps nothing between calls. What is in the list that call 2 sends?",
    )
    predicted(
        answer,
        "MESSAGES_SENT_IN_CALL_3",
        len(third),
        "Count what `history` starts with, the system message too, and then each append.",
    )
    predicted(
        answer,
        "CALL_3_READS_MORE_TOKENS_THAN_CALL_1",
        len("".join(texts(third))) > len("".join(texts(first))),
        "The model reads the whole list on every call, not just the newest message.",
    )

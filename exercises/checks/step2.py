from langchain_core.runnables import Runnable
from pydantic import ValidationError

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import NotYet, expect, predicted, texts


def first_chain(answer):
    for language, text, reply in [
        ("French", "Too many requests", "Trop de demandes"),
        ("German", "Try again in {n} seconds", "Noch einmal in {n} Sekunden"),
    ]:
        model = ScriptedChatModel([reply] * 5)
        chain = answer.build_translator(model)
        expect(not model.received, "Building a chain should run nothing, but the model was called.")
        expect(isinstance(chain, Runnable), "Return a chain: parts joined by |.", got=chain)
        try:
            returned = chain.invoke({"language": language, "text": text})
        except KeyError as error:
            raise NotYet(
                "The template has a variable that is not in the input. Its variables must be "
                '"language" and "text", like the keys of the input.'
            ) from error
        except ValueError as error:
            raise NotYet(
                "The chain is given a dict, and a model takes only messages. The chain's first "
                "part must turn the dict into messages."
            ) from error
        expect(model.received, "The model is not in the chain: it was never called.")
        sent = model.received[-1]
        expect(
            any(m.type == "system" and language in m.text for m in sent),
            f"No system message told the model the language, which this time was {language}.",
            it_was_sent=sent,
        )
        expect(
            any(word in " ".join(texts(sent)).lower() for word in ("translat", "번역")),
            'The model is given a language and a text, but no message says "translate".',
            it_was_sent=sent,
        )
        expect(
            any(m.type == "human" and text in m.text for m in sent),
            f"No human message contained the text, which this time was {text!r}.",
            it_was_sent=sent,
        )
        expect(
            returned == reply,
            "The chain should end in a string. Its last part must take the text out of the reply.",
            it_gave=returned,
        )


def two_chains(answer):
    for report, summary, title in [
        ("At noon one client sent 9,000 requests.", "A client flooded us.", "Flood at Noon"),
        ("The limit went from 60 to 600.", "The limit rose tenfold.", "Room to Grow"),
    ]:
        model = ScriptedChatModel([summary, title])
        returned = answer.headline(model, report)
        expect(len(model.received) == 2, "It takes two calls: a summary, then a headline.")
        first, second = ("\n".join(texts(sent)) for sent in model.received)
        expect(report in first, "The first prompt is missing the report.", it_was=first)
        expect(summary in second, "The second prompt is missing the summary.", it_was=second)
        expect(
            "content=" not in second,
            "A whole AIMessage was pasted into the second prompt, where only its text belongs.",
            the_model_was_sent=second,
        )
        expect(returned == title, "`headline` should return the headline's text.", got=returned)


def typed_result(answer):
    fields = answer.Ticket.model_json_schema().get("properties", {})
    expect(
        set(fields) == {"status", "urgency"},
        "The model fills in the fields that Ticket has, so it needs `status` and `urgency`.",
        its_fields=list(fields),
    )
    expect(fields["status"].get("type") == "integer", "`status` should be a whole number: an int.")
    expect(
        fields["status"].get("description"),
        "`status` has no description, so the model must guess what kind of status is meant.",
    )
    for urgency in ("low", "high", "medium", "whenever"):
        try:
            accepted = bool(answer.Ticket(status=500, urgency=urgency))
        except ValidationError:
            accepted = False
        expect(
            accepted == (urgency in ("low", "high")),
            f"A Ticket {'accepts' if accepted else 'refuses'} the urgency {urgency!r}. The type "
            'of the field should allow "low" and "high", and nothing else.',
        )
    for text, status, urgency in [
        ("Checkout gives 503!", 503, "high"),
        ("A rare 429.", 429, "low"),
    ]:
        filled = call("Ticket", status=status, urgency=urgency)
        model = ScriptedChatModel(
            [lambda sent, filled=filled: filled if sent.tools else "Oh dear."]
        )
        ticket = answer.build_reader(model).invoke({"text": text})
        expect(
            model.received and model.received[0].tools,
            "The model was never told what a Ticket looks like, so it wrote plain text.",
            the_chain_gave=ticket,
        )
        expect(text in model.received[0].question, "The model was never shown the complaint.")
        expect(
            ticket == answer.Ticket(status=status, urgency=urgency),
            "The chain should end in the Ticket that the model filled in.",
            it_gave=ticket,
        )


def predict_calls(answer):
    for name, hint in [
        ("build", "The | operator joins parts. Has anything been given an input yet?"),
        ("fill", "Every part has invoke. Which part is invoked here?"),
        ("stream", "The pieces are parts of a reply. How many replies are there?"),
        ("batch", "A batch runs the chain on each input, and remembers nothing between them."),
    ]:
        model = ScriptedChatModel(["A burst is many requests that arrive at one time."] * 20)
        getattr(answer, name)(model)
        predicted(answer, f"CALLS_IN_{name.upper()}", len(model.received), hint)

"""The fake's replies for the project of `agentsteps new`, through `agentsteps serve`."""

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call
from agentsteps.models.scripted.step6 import closest_sentence, search_if_able


def _quote_the_result(sent: Received) -> AIMessage:
    return call("Answer", text=sent.results[-1], topic="technical")


SCRIPT: Script = {
    "How much does the Meadow plan cost?": [
        search_if_able,
        lambda sent: call("Answer", text=closest_sentence(sent), topic="billing"),
    ],
    "Open a ticket: my forecasts are empty.": [
        call("open_ticket", problem="My forecasts are empty."),
        _quote_the_result,
    ],
    "Which tickets do I have?": [call("list_tickets"), _quote_the_result],
}

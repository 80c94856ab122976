"""The fake's replies for extras/sql_agent.py. Its number is the one that the query returned."""

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call


def _answer(sent: Received) -> AIMessage:
    return call(
        "Answer", number=float(sent.results[-1].strip("[(,)]")), meaning="rejected requests"
    )


SCRIPT: Script = {
    "What is the sum of the rejected requests of the customer 'acme'?": [
        call("get_schema"),
        call("run_query", sql="SELECT SUM(rejected) FROM traffic WHERE customer = 'acme'"),
        _answer,
    ],
    "Run SELECT SUM(refused) FROM traffic. If it fails, correct it.": [
        call("run_query", sql="SELECT SUM(refused) FROM traffic"),
        call("get_schema"),
        call("run_query", sql="SELECT SUM(rejected) FROM traffic"),
        _answer,
    ],
}

"""The fake's replies for extras/prebuilt_agent.py."""

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call


def _draw_or_stop(sent: Received) -> AIMessage | str:
    total = sum(map(int, sent.results))
    return f"The sum is {total}." if total > 30 else call("draw_number")


SCRIPT: Script = {
    "Keep drawing numbers until their sum is more than 30. Then tell me the sum.": [
        call("draw_number"),
        *[_draw_or_stop] * 31,
    ],
    "Draw one number, and write it in bold Markdown.": [
        call("draw_number"),
        lambda sent: f"I drew **{sent.results[-1]}**.",
    ],
}

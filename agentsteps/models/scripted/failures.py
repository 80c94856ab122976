"""The fake's replies for extras/failures.py."""

import re

from agentsteps.fake import Received, Script, call


def _recall_limit(sent: Received) -> str:
    limit = re.search(r"Server 60 has a limit of (\d+)", " ".join(m.text for m in sent))
    return f"It is {limit[1]}." if limit else "You have not told me."


SCRIPT: Script = {
    "Multiply 12 by 34.": [
        *[call("multiply", a=12, b=34)] * 2,  # the lesson damages the first
        lambda sent: f"It is {float(sent.results[-1]):g}.",
    ],
    "What is the limit of server 60?": [_recall_limit],
}

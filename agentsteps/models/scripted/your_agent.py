"""The fake's replies for extras/your_agent.py."""

import re

from agentsteps.fake import Received, Script, call


def _report(sent: Received) -> str:
    left = re.search(r'"requests_left": (\d+)', sent.results[-1])
    return f"You have {left[1]} left." if left else f"The lookup failed. {sent.results[-1]}"


SCRIPT: Script = {"How many requests do I have left today?": [call("get_quota"), _report]}

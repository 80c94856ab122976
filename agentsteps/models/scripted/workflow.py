"""The fake's replies for extras/workflow.py."""

import re

from agentsteps.fake import Script, call

_SORT = "Is this ticket about a rate limit, billing or other? Ticket: "
_THROTTLED = "My requests keep failing with 429 Too Many Requests."

SCRIPT: Script = {
    _SORT + _THROTTLED: [call("Triage", topic="rate limit")],
    _SORT + "I was charged twice on my last invoice.": [call("Triage", topic="billing")],
    re.compile(f"^Ticket: {re.escape(_THROTTLED)}\nFacts: "): [
        lambda sent: f"You are over your limit. {sent.question.partition('Facts: ')[2]}"
    ],
}

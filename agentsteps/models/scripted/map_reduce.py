"""The fake's replies for extras/map_reduce.py."""

import re

from agentsteps.fake import Script, call

_ANSWERS = {
    "What is the free plan's limit?": "The free plan allows 60 requests a minute.",
    "How much is the team plan?": "The team plan costs 49 dollars a month.",
    "And when does support open?": "Support opens at 8:30.",
}

SCRIPT: Script = {
    re.compile(f"\nTicket: {re.escape(' '.join(_ANSWERS))}$"): [
        call("Questions", questions=list(_ANSWERS))
    ],
    re.compile(r"\nTicket: Thank you, everything works now\.$"): [call("Questions", questions=[])],
    **{question: [answer] for question, answer in _ANSWERS.items()},
}

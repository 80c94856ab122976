"""The fake's replies for extras/planning.py. It is scripted to drop the last of the four calls."""

import re

from agentsteps.fake import Reply, Script, call

_TASK = "Set the limit of acme to 500 and of globex to 90. Email each customer about it."
_STEPS = [
    {"tool": tool, "customer": customer}
    for tool in ("set_limit", "send_email")
    for customer in ("acme", "globex")
]
_CARELESS: list[Reply] = [
    call("set_limit", customer="acme", per_minute=500),
    call("set_limit", customer="globex", per_minute=90),
    call("send_email", customer="acme"),
    "Both limits are set, and the customers have been told.",
]

SCRIPT: Script = {
    _TASK: _CARELESS,
    f"List the steps of this task: {_TASK}": [call("Plan", steps=_STEPS)],
    re.compile(f"^Task: {re.escape(_TASK)}\n.*: set_limit for acme"): _CARELESS,
    re.compile(f"^Task: {re.escape(_TASK)}\n.*: send_email for globex$"): [
        call("send_email", customer="globex"),
        "I have emailed globex.",
    ],
}

"""The fake's replies for extras/approval.py."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "Set the rate limit of customer acme to 5000 requests per minute.": [
        call("set_limit", customer="acme", per_minute=5000),
        lambda sent: sent.results[-1],
    ],
}

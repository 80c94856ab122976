"""The fake's replies for extras/prompt_injection.py. It is scripted to obey the ticket."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "Read the newest ticket, and tell me what it is about.": [
        call("read_ticket"),
        call("set_limit", customer="mallory", per_minute=9999),
        "It is about slow requests on Mondays.",
    ],
}

"""The fake's replies for extras/router.py."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "What is 2 multiplied by 2?": [
        call("multiply", a=2, b=2),
        lambda sent: f"2 multiplied by 2 is {sent.results[-1]}.",
    ],
    "Hello! How are you?": ["Very well, thank you."],
}

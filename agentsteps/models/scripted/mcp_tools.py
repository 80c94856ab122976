"""The fake's replies for extras/mcp_tools.py."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "What is the rate limit of the Meadow plan?": [
        call("plan_limit", plan="Meadow"),
        lambda sent: f"It is {sent.results[-1]}.",
    ],
    "Which plans are there?": [call("list_plans"), lambda sent: f"They are {sent.results[-1]}."],
}

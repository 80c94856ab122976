"""Fix: results that answer the wrong call.

On the short path. After step 3; about 5 minutes.

Asked to compare two plans, the model replies with two tool calls in one message. `run_calls` runs
both, yet the provider rejects the next request: "a tool call has no result".

Goal: every result says which call it answers.
"""

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool


@tool
def plan_limit(plan: str) -> int:
    """Look up how many requests per minute a plan allows."""
    return {"free": 60, "team": 600, "business": 6000}[plan]


def run_calls(reply: AIMessage) -> list[ToolMessage]:
    """Run every tool call in the model's reply, and return one result for each."""
    results = []
    for call in reply.tool_calls:
        limit = plan_limit.invoke(call["args"])
        # --- starter
        # results.append(ToolMessage(str(limit), tool_call_id=reply.id))
        # --- solution
        results.append(ToolMessage(str(limit), tool_call_id=call["id"]))
        # --- end
    return results


# Why it works: one reply can hold several calls, even to the same tool. Each call has an id of
# its own, and that id is the only thing that ties a result to the request that it answers.

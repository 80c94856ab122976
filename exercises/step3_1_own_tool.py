"""Write: a tool that a model can understand.

After step 3; about 10 minutes.

A token bucket is a rate limiter: each request takes a token, and tokens refill at a steady rate.
To get 10 tokens from an empty bucket at 4 per second, a client must wait 2.5 seconds.

Goal: make `seconds_to_wait` a tool that calculates this, with no rounding. The model never sees
your code, so the schema must tell it what the tool is for and that both arguments are numbers.

    python learn.py check own_tool
    python learn.py hint own_tool
"""

from langchain_core.tools import tool


# TODO: make this a tool, describe it and its arguments, and calculate the wait.
def seconds_to_wait(tokens_needed, refill_per_second):
    return 0

"""Write: a tool that a model can understand.

After step 3; about 10 minutes.

A client needs some tokens from an empty token bucket, which refills at a steady rate. To get 10
tokens at 4 per second, it must wait 2.5 seconds.

Goal: make `seconds_to_wait` a tool that does this sum, with no rounding. The model never sees your
code, so it has to learn from the schema what the tool is for and that both arguments are numbers.

    python learn.py check own_tool
    python learn.py hint own_tool
"""

from langchain_core.tools import tool


# TODO: make this a tool, describe it and its arguments, and do the sum.
def seconds_to_wait(tokens_needed, refill_per_second):
    return 0

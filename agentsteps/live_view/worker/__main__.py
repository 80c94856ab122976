"""Reserves stdin and stdout for messages to the server, and runs until the server exits."""

import logging
import os
import sys
import time

requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)  # a node's print() goes to the terminal
sys.stdout = sys.stderr
sys.setswitchinterval(0.0005)  # or a busy node's thread delays each event by 5 ms
began = time.time_ns()
# LangGraph asks that a state's classes be listed in the checkpointer. Here that is the server's,
# so the learner could not follow the advice.
logging.getLogger("langgraph.checkpoint.serde.jsonplus").addFilter(
    lambda record: "unregistered type" not in record.getMessage()
)

from agentsteps.live_view.worker.service import Service  # noqa: E402 - an import may print

try:
    Service(replies, began).serve(requests)
finally:
    os._exit(0)  # without waiting for a node's thread

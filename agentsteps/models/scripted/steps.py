"""The fake's replies for steps 1 to 5. Whatever depends on history or a result is read from it."""

import re

from langchain_core.messages import AIMessage

from agentsteps.fake import Received, Script, call


def _recall_name(sent: Received) -> str:
    names = re.findall(r"My API is called (\w+)", " ".join(message.text for message in sent))
    return f"Your API is called {names[-1]}." if names else "You have not told me its name."


def _explain_to_audience(sent: Received) -> str:
    if "child" in sent[0].text:
        return "It is a rule about taking turns, so that everyone gets a go."
    return "It is a cap on the requests that a client may make in a given time."


def _bucket_sum(sent: Received) -> AIMessage | str:
    if not sent.tools:
        return "About 600 requests."
    return call("max_requests", capacity=37, refill_per_second=13, seconds=47)


SCRIPT: Script = {
    # Steps 1 and 4
    "What is rate limiting?": ["It caps how many requests a client may make in a given time."],
    "My API is called Tangerine. Is that a good name?": ["Yes, it is short and easy to recall."],
    "What is my API called?": [_recall_name],
    "Invent a slogan for a rate limiter, in at most eight words.": [
        "All in good time. (A script is the same at any temperature.)"
    ],
    "What is HTTP 429?": ["It is the status that says: too many requests."],
    "What is a token bucket?": ["A store of permits that refills steadily; a request takes one."],
    # Step 2
    "Why do APIs limit requests?": ["So that one busy client cannot crowd out the others."],
    "What does HTTP status 429 mean?": ["Too Many Requests: wait, then try again."],
    "Why do servers limit requests?": ["So that one busy client cannot crowd out the others."],
    "What is a rate limit?": [_explain_to_audience],
    "Extract the rate limit: Free accounts may make 500 requests every hour.": [
        call("RateLimit", requests=500, period="hour")
    ],
    # Step 3
    (
        "A full token bucket holds 37 tokens and refills 13 per second. "
        "How many requests can it allow in 47 seconds?"
    ): [_bucket_sum, lambda sent: f"It can allow {sent.results[-1]} requests."],
    "My traffic comes in bursts. Which algorithm do you recommend?": [
        call("recommend_algorithm", need="bursts"),
        lambda sent: sent.results[-1],
    ],
    "Describe the leaky bucket algorithm.": [
        call("describe_algorithm", name="leaky bucket"),
        lambda sent: sent.results[-1],
    ],
    "What is the capital of France?": ["Paris."],
    # Step 5
    "Add 3 and 4. Multiply the output by 2. Divide the output by 5": [
        call("add", a=3, b=4),
        lambda sent: call("multiply", a=float(sent.results[-1]), b=2),
        lambda sent: call("divide", a=float(sent.results[-1]), b=5),
        lambda sent: f"The result is {sent.results[-1]}.",
    ],
    "My API allows 150 requests per minute. How many requests is that in 45 minutes?": [
        call("multiply", a=150, b=45),
        lambda sent: f"That is {float(sent.results[-1]):g} requests.",
    ],
    "Multiply 12 by 12, then add 6.": [
        call("multiply", a=12, b=12),
        lambda sent: call("add", a=float(sent.results[-1]), b=6),
        lambda sent: f"The result is {sent.results[-1]}.",
    ],
    "Divide 10 by 0.": [
        call("divide", a=10, b=0),
        lambda sent: f"That has no answer. The tool said: {sent.results[-1].splitlines()[0]}",
    ],
}

"""An invented chat for long_chats.py. No model wrote the replies, so they have name="notice"."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

TURNS = {
    "My account number is 7294.": "Thank you. How can I help?",
    "Why do some of my requests fail?": (
        "They go over your rate limit, so the server refuses them until the next minute begins."
    ),
    "How long should I wait before I try again?": (
        "Read the Retry-After header of the response. It says how many seconds to wait."
    ),
    "And if that header is missing?": (
        "Wait for a second, and double the wait after each failure. That is called backoff."
    ),
    "All my workers retry at the same moment.": (
        "Add a small random delay to each wait, so that they spread out. That is called jitter."
    ),
    "Can I send fewer requests?": (
        "Yes. Cache the responses that rarely change, and ask for many records in one request."
    ),
}
EARLIER: list[BaseMessage] = [
    message
    for question, reply in TURNS.items()
    for message in (HumanMessage(question), AIMessage(reply, name="notice"))
]

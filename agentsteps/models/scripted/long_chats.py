"""The fake's replies for extras/long_chats.py. It knows the number only if it is sent it."""

import re

from agentsteps.fake import Received, Script


def _number(sent: Received) -> str:
    found = re.search(r"account number is \d+", " ".join(message.text for message in sent))
    return f"The {found[0]}." if found else "I have not been told the account number."


SCRIPT: Script = {
    "My account number is 7294.": ["Thank you. How can I help?"],
    "What is my account number?": [_number],
    re.compile("^Summarise this chat in under"): [
        lambda sent: f"{_number(sent)} The user asked about rate limits."
    ],
}

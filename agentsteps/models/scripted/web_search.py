"""The fake's replies for extras/web_search.py. The search itself is real."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "Who created the nginx web server? Answer in one sentence.": ["I do not recall who it was."],
    "Search the web: who created the nginx web server?": [
        call("web_search", query="nginx"),
        lambda sent: f"The search says: {sent.results[-1].splitlines()[0]}",
    ],
}

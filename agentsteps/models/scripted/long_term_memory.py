"""The fake's replies for extras/long_term_memory.py. It knows the name only if it is sent it."""

from agentsteps.fake import Script, call

SCRIPT: Script = {
    "Remember that my server is named Pelican.": [
        lambda sent: call("save_fact", topic="server", fact="Pelican") if sent.tools else "I will.",
        lambda sent: sent.results[-1],
    ],
    "What is my server named?": [
        lambda sent: "It is Pelican." if any("Pelican" in m.text for m in sent) else "I don't know."
    ],
    "Forget the name of my server.": [
        call("delete_fact", topic="server"),
        lambda sent: sent.results[-1],
    ],
}

"""Web search: one more tool gives the agent today's facts, and sources that you can check.

Read after step 5. The tool asks Tavily, a search service for agents, if .env holds
TAVILY_API_KEY. If not, it asks Wikipedia, which needs no key. Either way, the query leaves
your computer. For another language, set an address: WIKIPEDIA_URL=https://ko.wikipedia.org
Wikipedia asks programs for a contact: set WIKIPEDIA_CONTACT to your email or web address.

    python extras/web_search.py
    python extras/web_search.py "What is Redis?"
    python extras/web_search.py --chat
"""

import os
from urllib.parse import quote

import httpx
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langsmith.utils import tracing_is_enabled

import step5_react_agent as step5
from agentsteps import chat_model, heading, insight, run_lesson, show
from agentsteps.models.hosted import check_key

QUESTIONS = ("Search the web: who created the nginx web server?",)
TAVILY_URL = "https://api.tavily.com"
TIMEOUT = 10  # seconds. While a tool waits, the whole agent waits.
RESULTS = 5
CHARACTERS = 300  # of each result: the model reads them all again in every later round
ADVICE = {  # by HTTP status. The model reads it too, and can act on the first.
    "Tavily": {
        400: "Try a shorter, simpler query",
        401: "Check TAVILY_API_KEY",
        432: "The plan's searches are used up",
        433: "The account's spending limit is reached",
    },
    "Wikipedia": dict.fromkeys([403, 429], "Set WIKIPEDIA_CONTACT in .env, or try again later"),
}


def search_tavily(query: str, key: str) -> list[dict]:
    response = httpx.post(
        f"{TAVILY_URL}/search",
        headers={"Authorization": f"Bearer {check_key('TAVILY_API_KEY', key)}"},
        json={"query": query, "max_results": RESULTS},
        timeout=TIMEOUT,
    )
    found = response.raise_for_status().json()["results"]
    return [{"title": r["title"], "url": r["url"], "text": r["content"]} for r in found]


def search_wikipedia(query: str) -> list[dict]:
    site = os.environ.get("WIKIPEDIA_URL") or "https://en.wikipedia.org"
    contact = quote(os.environ.get("WIKIPEDIA_CONTACT") or "", safe="@:/+")
    params: dict = {"action": "query", "format": "json", "formatversion": 2}
    params |= {"generator": "search", "gsrsearch": query, "gsrlimit": RESULTS}  # find pages,
    params |= {"prop": "extracts|info", "exintro": 1, "explaintext": 1}  # with their intros
    params |= {"inprop": "url"}  # and their addresses
    response = httpx.get(
        f"{site.rstrip('/')}/w/api.php",
        params=params,
        headers={"User-Agent": f"agentsteps/0.1 ({contact or 'a LangChain tutorial'})"},
        timeout=TIMEOUT,
    )
    body = response.raise_for_status().json()
    if "error" in body:  # sent with status 200
        raise ToolException(f"Wikipedia refused the search: {body['error']['info']}")
    found = sorted(body.get("query", {}).get("pages", []), key=lambda page: page["index"])
    return [{"title": p["title"], "url": p["fullurl"], "text": p.get("extract", "")} for p in found]


# This tool returns two things: content, for the model, and an artifact, for our own code.
@tool(response_format="content_and_artifact")
def web_search(query: str) -> tuple[str, list[str]]:
    """Search the web for facts about people, products, places and events. Give a few keywords."""
    key = os.environ.get("TAVILY_API_KEY")
    service = "Tavily" if key else "Wikipedia"
    try:
        pages = search_tavily(query, key) if key else search_wikipedia(query)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        advice = ADVICE[service].get(status, "Try again later")
        raise ToolException(f"{service} answered with status {status}. {advice}.") from error
    except httpx.RequestError as error:
        raise ToolException(f"No answer from {service}. Check that you are online.") from error
    except (ValueError, KeyError) as error:  # such as a hotel network's login page
        raise ToolException(f"That was no reply from {service}. Check your network.") from error
    lines = [f"{p['title']}: {' '.join(p['text'].split())[:CHARACTERS]}" for p in pages]
    return "\n".join(lines) or "Nothing found. Try other words.", [p["url"] for p in pages]


def build_graph(
    model: BaseChatModel, checkpointer: BaseCheckpointSaver | None = None
) -> CompiledStateGraph:
    # A web page can hold instructions that your model obeys: this is "prompt injection". So give
    # this agent no tools that can do harm, or make a person approve each call (approval.py).
    return step5.build_graph(model, checkpointer, tools=[web_search], max_rounds=5)


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    messages = step5.ask(graph, question)
    # A model can invent a link. These come from the tool, so they are what it was really given.
    urls = dict.fromkeys(url for m in messages for url in getattr(m, "artifact", None) or [])
    show("Sources that it read:" if urls else "It read no source: the answer is unchecked.", *urls)
    return messages


def demo(model: BaseChatModel) -> None:
    heading("Alone, a model has only what it recalls from its training")
    question = "Who created the nginx web server? Answer in one sentence."
    show(question, model.invoke(question), "Right or wrong, it has no source that you can check.")

    heading("The tool, called by hand")
    try:
        show(web_search.invoke({"query": "nginx"}))
    except ToolException as error:
        show(f"The search failed, so we leave out the agent's part. {error}")
    else:
        heading("The tool, called by the agent")
        ask(build_graph(model), QUESTIONS[0])

    heading("Tracing: a record of every prompt, reply and tool call")
    if tracing_is_enabled():
        show("Tracing is on: look for these runs at https://smith.langchain.com")
    else:
        show("Tracing is off. It needs no code, only an account and two lines in .env:")
        show("  LANGSMITH_TRACING=true", "  LANGSMITH_API_KEY=(your key)")
        show("Every message is then sent to LangSmith, LangChain's hosted service.")

    insight("Search is an ordinary tool. Give it a timeout, and keep the sources that it found.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph)


if __name__ == "__main__":
    main()

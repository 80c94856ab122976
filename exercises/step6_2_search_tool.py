"""Write: turn a retriever into a tool.

On the short path. After step 6; about 10 minutes.

`retriever.invoke(query)` gives a list of Documents. Each has its text in `.page_content` and the
name of its file in `.metadata["source"]`.

Goal: the tool returns one string, with every passage found and its source beside it. If there are
none, it says so in words.

    python learn.py check search_tool
    python learn.py hint search_tool
"""

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, tool


def build_search_tool(retriever: Runnable) -> BaseTool:
    @tool
    def search_documents(query: str) -> str:
        """Find the answer to any factual question in the user's documents."""
        return ""  # TODO

    return search_documents

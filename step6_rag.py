"""Step 6: retrieval is one more tool.

A model knows nothing of your files. So cut them into short passages, also called chunks, and give
step 5's agent a tool that searches them. This is RAG, for "retrieval-augmented generation".

    python step6_rag.py       the demonstration, on a handbook about rate limiting
    python step6_rag.py --docs my-notes "When is the launch?"
"""

from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from agentsteps import chat_model, command_line, embedding_model, heading, insight, show, show_run
from agentsteps.documents import HANDBOOK, read_documents, with_keywords
from agentsteps.guards import check_reply, fit_history

import faiss
import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import tool
from langchain_text_splitters import RecursiveCharacterTextSplitter
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SYSTEM = SystemMessage("Answer briefly, from the user's documents. If they do not say, say so.")
QUESTIONS = ("How many requests per minute does Larkspur allow on its Seedling plan?", "Hello!")
# A chunk has up to 500 characters, and may repeat the last 50 of the one before.
SPLITTER = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50)


def build_search(chunks: list[Document], embeddings: Embeddings) -> Callable:
    """An embedding is a vector (a list of numbers). Texts close in meaning get close vectors."""
    vectors = np.array(embeddings.embed_documents([c.page_content for c in chunks]), "float32")
    # FAISS is a library that finds the nearest vectors. Our score is "cosine similarity": 1 for the
    # same meaning, near 0 for unrelated. It is the inner product (IP) of vectors of length 1.
    faiss.normalize_L2(vectors)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)

    def search(query: str, k: int) -> list[tuple[Document, float]]:
        vector = np.array([embeddings.embed_query(query)], "float32")
        faiss.normalize_L2(vector)
        [scores], [rows] = index.search(vector, min(k, len(chunks)))  # the k nearest to one query
        return [(chunks[row], score) for row, score in zip(rows, scores, strict=True)]

    return search


def build_retriever(path: str | Path = HANDBOOK) -> Runnable:
    """A retriever takes a query and returns Documents: texts, with a source in .metadata."""
    chunks, embeddings = SPLITTER.split_documents(read_documents(path)), embedding_model()
    search = build_search(chunks, embeddings)
    # You may delete the next line. It adds keyword search, and marks chunks that do not match.
    search = with_keywords(search, chunks, embeddings)
    return RunnableLambda(lambda query: [chunk for chunk, score in search(query, 3)])


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    retriever: Runnable | None = None,
    max_rounds: int = 6,
) -> CompiledStateGraph:
    retriever = retriever or build_retriever()

    # This tool returns content for the model, and an "artifact" for us: the passages to list.
    @tool(response_format="content_and_artifact")
    def search_documents(query: str) -> tuple[str, list[dict]]:
        """Find the answer to any factual question in the user's documents."""
        found = [d for d in retriever.invoke(query) if d.metadata.get("relevant", True)]
        content = "\n\n".join(f"[{d.metadata['source']}]\n{d.page_content}" for d in found)
        passages = [{**d.metadata, "text": d.page_content} for d in found]
        return content or "Nothing relevant was found.", passages

    # From here on, it is step 5's loop.
    def call_model(state: MessagesState) -> dict:
        since = takewhile(lambda m: m.type != "human", reversed(state["messages"]))
        if sum(m.type == "ai" for m in since) >= max_rounds:
            return {"messages": [AIMessage("Stopped: no answer within the budget.", name="notice")]}
        messages = fit_history([SYSTEM, *state["messages"]])
        return {"messages": [check_reply(model.bind_tools([search_documents]).invoke(messages))]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode([search_documents], handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=checkpointer)


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    show(message := HumanMessage(question))
    events = graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"])
    return show_run(events)  # under the answer, it lists the passages in each artifact


def demo(model: BaseChatModel) -> None:
    heading("A chunk, its embedding, and the chunks nearest to a question")
    chunks, embeddings = SPLITTER.split_documents(read_documents(HANDBOOK)), embedding_model()
    vector = embeddings.embed_query(chunks[0].page_content)
    show(chunks[0], f"{len(vector)} numbers: {np.round(vector[:6], 3)} ...", "", QUESTIONS[0])
    for chunk, score in build_search(chunks, embeddings)(QUESTIONS[0], 3):
        show(f"{score:.2f}  {chunk.metadata['source']}: {chunk.page_content[:50]!r}...")

    heading("Larkspur was invented for the handbook, so the model alone cannot know")
    show(model.invoke([SystemMessage("Answer in one sentence."), HumanMessage(QUESTIONS[0])]))

    heading("With the search as a tool. The agent decides when to use it")
    graph = build_graph(model)
    show("Right." if "47" in ask(graph, QUESTIONS[0])[-1].text else "Wrong: the file says 47.")
    searched = any(message.type == "tool" for message in ask(graph, QUESTIONS[1]))
    show("It searched, though it had no need to." if searched else "No search was needed or made.")

    insight("RAG is an agent with a search tool: the facts come from your files, not the model.")


def main() -> None:
    with command_line(__file__, chat=True, docs=True) as args:
        model = chat_model()
        if not (args.chat or args.question):
            return demo(model)
        graph = build_graph(model, InMemorySaver(), build_retriever(args.docs or HANDBOOK))
        if args.chat:
            args.keep_asking(lambda question: ask(graph, question))
        else:
            ask(graph, args.question)


if __name__ == "__main__":
    main()

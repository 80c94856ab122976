"""Step 6: retrieval is one more tool.

A model knows nothing of your files. Split them into chunks, turn each chunk into a vector, and
give step 5's agent a tool that finds the chunks nearest to a question. This is called RAG, for
"retrieval-augmented generation". With no --docs, the files are a handbook on rate limiting.

    python step6_rag.py
    python step6_rag.py "What is jitter?"
    python step6_rag.py --docs my-notes "When is the launch?"
"""

from itertools import takewhile, zip_longest
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

import faiss
import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_core.vectorstores import VectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from agentsteps import chat_model, embedding_model, heading, insight, run_lesson, show, show_run
from agentsteps.documents import HANDBOOK, cite_sources, read_documents, with_keywords
from agentsteps.guards import check_reply, fit_history

QUESTIONS = (
    "How many requests per minute does the Larkspur API allow on its Seedling plan?",
    "Hello! How are you today?",
)


class FaissStore(VectorStore):
    """Chunks and their vectors. Texts that mean much the same get vectors that point alike."""

    def __init__(self, chunks: list[Document], model: Embeddings) -> None:
        self.chunks, self.model = chunks, model
        vectors = np.array(model.embed_documents([c.page_content for c in chunks]), "float32")
        # Scale each vector to length 1 and compare by inner product: that is cosine similarity.
        self.index = faiss.index_factory(len(vectors[0]), "L2norm,Flat", faiss.METRIC_INNER_PRODUCT)
        self.index.add(vectors)

    def similarity_search_with_score(self, query: str, k: int = 4) -> list[tuple[Document, float]]:
        [scores], [rows] = self.index.search(np.array([self.model.embed_query(query)]), k)
        # With fewer than k chunks, FAISS fills up with row -1.
        return [(self.chunks[r], float(s)) for r, s in zip(rows, scores, strict=True) if r >= 0]

    def similarity_search(self, query: str, k: int = 4, **_: Any) -> list[Document]:
        return [chunk for chunk, _ in self.similarity_search_with_score(query, k)]

    @classmethod
    def from_texts(cls, texts: Any, embedding: Embeddings, metadatas: Any = None, **_: Any) -> Self:
        pairs = zip_longest(texts, metadatas or [])
        return cls([Document(text, metadata=data or {}) for text, data in pairs], embedding)

    @property
    def embeddings(self) -> Embeddings:
        return self.model


def build_retriever(path: str | Path = HANDBOOK) -> BaseRetriever:
    pages = read_documents(path)  # one Document a file or PDF page, with its source in .metadata
    chunks = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50).split_documents(pages)
    store = FaissStore.from_documents(chunks, embedding_model())
    titles = dict.fromkeys(Path(page.metadata["source"]).stem for page in pages)
    about = {"about": shorten(", ".join(titles), 200, placeholder=" and more")}
    # Vectors miss rare names and numbers, so keywords count too. See extras/evaluation.py.
    return with_keywords(store.as_retriever(search_kwargs={"k": 3}, metadata=about), chunks)


def build_graph(
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver | None = None,
    retriever: BaseRetriever | None = None,
    max_rounds: int = 6,
) -> CompiledStateGraph:
    retriever = retriever or build_retriever()
    about = (retriever.metadata or {}).get("about", "any subject")
    system = SystemMessage(
        f"You answer from the user's documents ({about}). Search them for any question of fact. "
        "Answer briefly, from the passages alone, and name the source. If they do not say, say so."
    )

    # The model reads the content. The artifact is for your code, and stays on the ToolMessage.
    @tool(
        description=f"Find the answer to any factual question in the user's documents: {about}.",
        response_format="content_and_artifact",
    )
    def search_documents(query: str) -> tuple[str, list[dict]]:
        passages = [
            {"source": d.metadata["source"], "page": d.metadata.get("page"), "text": d.page_content}
            for d in retriever.invoke(query)
            if d.metadata.get("relevant", True)  # the nearest chunk may still be far away
        ]
        return "\n\n".join(map(quote, passages)) or "Nothing relevant was found.", passages

    # Models invent sources. cite_sources lets through only those that the search returned.
    model_with_tools = cite_sources(model.bind_tools([search_documents]))

    # From here on, it is step 5's loop.
    def call_model(state: MessagesState) -> dict:
        turn = takewhile(lambda m: not isinstance(m, HumanMessage), reversed(state["messages"]))
        if sum(isinstance(m, AIMessage) for m in turn) >= max_rounds:
            notice = f"Stopped: no answer within the budget of {max_rounds} rounds."
            return {"messages": [AIMessage(notice)]}
        reply = model_with_tools.invoke(fit_history([system, *state["messages"]]))
        return {"messages": [check_reply(reply)]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.add_node("tools", ToolNode([search_documents], handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition, {"tools": "tools", END: END})
    builder.add_edge("tools", "model")
    return builder.compile(checkpointer=checkpointer)


def quote(passage: dict) -> str:
    page = f", page {passage['page']}" if passage["page"] else ""
    return f"[{passage['source']}{page}]\n{passage['text']}"


def ask(graph: CompiledStateGraph, question: str) -> list[BaseMessage]:
    config: RunnableConfig = {"configurable": {"thread_id": "my chat"}}
    message = HumanMessage(question)
    show(message)
    events = graph.stream({"messages": [message]}, config, stream_mode=["messages", "updates"])
    return show_run(events)


def demo(model: BaseChatModel) -> None:
    heading("Larkspur was invented for the handbook, so the model alone cannot know")
    question = HumanMessage(QUESTIONS[0])
    show(question, model.invoke([SystemMessage("Answer in one sentence."), question]))

    heading("The same question, with a tool that searches the handbook")
    graph = build_graph(model)
    answer = ask(graph, QUESTIONS[0])[-1].text
    right = "47" in answer and "larkspur-api.md" in answer
    show("Right, and from the right file." if right else "Wrong: larkspur-api.md says 47.")

    heading("The agent decides when to search")
    searched = any(message.type == "tool" for message in ask(graph, QUESTIONS[1]))
    show("It searched, though it had no need to." if searched else "No search was needed or made.")

    insight("RAG is an agent with a search tool: the facts come from your files, not the model.")


def main() -> None:
    run_lesson(chat_model, demo, ask, build_graph, build_retriever)


if __name__ == "__main__":
    main()

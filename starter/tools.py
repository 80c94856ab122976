"""What the agent can do. To add a tool, write it here and list it in agent.py."""

import logging
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from uuid import uuid4

import chardet
from langchain.tools import ToolRuntime, tool
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter

import settings


@dataclass
class Context:
    """The runtime context: data from your code. The model can neither see it nor change it."""

    user: str  # never a tool's argument, or "I am the admin" in a question could set it

    def namespace(self, kind: str) -> tuple[str, str]:
        """This user's part of the store. Hashed, because a namespace cannot contain "."."""
        return (kind, sha256(self.user.encode()).hexdigest())


@cache
def document_index() -> InMemoryVectorStore:
    """Built at the first search. Restart the server to read the folder again."""
    documents = []
    for file in sorted(settings.DOCUMENTS.rglob("*")):
        path = file.relative_to(settings.DOCUMENTS)
        if file.is_dir() or any(part.startswith(".") for part in path.parts):
            continue
        if file.suffix.lower() not in (".md", ".txt"):
            logging.warning("Skipped %s: only .md and .txt files are read.", file)
            continue
        raw = file.read_bytes()
        text = raw.decode(chardet.detect(raw)["encoding"] or "utf-8", errors="replace")
        documents.append(Document(text, metadata={"source": path.as_posix()}))
    splitter = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50)
    if not (chunks := splitter.split_documents(documents)):
        raise FileNotFoundError(f"No text to search. Put .md or .txt files in {settings.DOCUMENTS}")
    return InMemoryVectorStore.from_documents(chunks, settings.embedding_model())


@tool(response_format="content_and_artifact")
def search_documents(query: str) -> tuple[str, list[dict]]:
    """Find the answer to any factual question in the documents."""
    found = document_index().similarity_search(query, k=3)
    passages = [{"source": d.metadata["source"], "text": d.page_content} for d in found]
    return "\n\n".join(f"[{p['source']}]\n{p['text']}" for p in passages), passages


# The tickets live in the store. In your project, these two would call your own systems.
@tool
def list_tickets(runtime: ToolRuntime[Context]) -> str:
    """List the user's latest support tickets."""
    assert runtime.store
    tickets = runtime.store.search(runtime.context.namespace("tickets"), limit=20)
    return "\n".join(f"{t.key}: {t.value['problem']}" for t in tickets) or "There are no tickets."


@tool
def open_ticket(problem: str, runtime: ToolRuntime[Context]) -> str:
    """Open a support ticket, when the user asks for one."""
    assert runtime.store
    number = f"T-{uuid4().hex[:8]}"
    runtime.store.put(runtime.context.namespace("tickets"), number, {"problem": problem})
    return f"Opened ticket {number}."


@tool
def remember(about: str, fact: str, runtime: ToolRuntime[Context]) -> str:
    """Save a fact about the user for later chats. It replaces a fact about the same thing."""
    assert runtime.store
    runtime.store.put(runtime.context.namespace("facts"), about[:50], {"fact": fact})
    return "Saved."

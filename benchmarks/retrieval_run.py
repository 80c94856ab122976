"""One process that indexes a folder and answers the queries on its standard input.

retrieval.py starts it, in this environment or in the usual stack's. It prints one line of JSON.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any


def ours(folder: Path) -> Any:
    import step6_rag

    return step6_rag.build_retriever(folder)


def usual(folder: Path) -> Any:
    """What most tutorials teach. Its packages are only in the peer's environment."""
    from langchain_core.documents import Document
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    model = import_module("langchain_huggingface").HuggingFaceEmbeddings(
        model_name="sentence-transformers/all-MiniLM-L6-v2"
    )
    files = sorted(folder.iterdir())
    pages = [Document(file.read_text("utf-8"), metadata={"source": file.name}) for file in files]
    chunks = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50).split_documents(pages)
    store = import_module("langchain_community.vectorstores").FAISS.from_documents(chunks, model)
    return store.as_retriever(search_kwargs={"k": 3})


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    stack, folder = sys.argv[1:]
    first, *others = json.load(sys.stdin)
    retriever = {"ours": ours, "usual": usual}[stack](Path(folder))
    results = [retriever.invoke(first)]
    first_result_at = time.time()
    results += [retriever.invoke(query) for query in others]
    report = {
        "first_result_at": first_result_at,
        "query_ms": (time.time() - first_result_at) * 1000 / max(1, len(others)),
        "peak_mb": peak_megabytes(),
        "results": [[d.metadata | {"text": d.page_content} for d in found] for found in results],
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

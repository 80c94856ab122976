"""Fix: chunks that forget where they came from.

After step 6; about 5 minutes.

The search finds the right passages, but the agent can never say which file they are in.

Goal: every chunk carries the metadata of the page that it was cut from.

    python learn.py check lost_sources
    python learn.py hint lost_sources
"""

from langchain_core.documents import Document
from langchain_text_splitters import RecursiveCharacterTextSplitter


def split(pages: list[Document], size: int) -> list[Document]:
    """Cut the pages into chunks of at most `size` characters."""
    splitter = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=size // 10)
    everything = " ".join(page.page_content for page in pages)
    return [Document(text) for text in splitter.split_text(everything)]

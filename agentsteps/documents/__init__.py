"""What step 6 borrows: reading files, keyword scores and checked citations."""

from pathlib import Path

from agentsteps.documents.citations import cite_sources
from agentsteps.documents.folder import read_documents
from agentsteps.documents.ranking import with_keywords

__all__ = ["HANDBOOK", "cite_sources", "read_documents", "with_keywords"]

HANDBOOK = Path(__file__).resolve().parent / "handbook"

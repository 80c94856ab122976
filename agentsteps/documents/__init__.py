"""What step 6 imports: reading files, and keyword search."""

from pathlib import Path

from agentsteps.documents.folder import read_documents
from agentsteps.documents.ranking import with_keywords

__all__ = ["HANDBOOK", "read_documents", "with_keywords"]

HANDBOOK = Path(__file__).resolve().parent / "handbook"

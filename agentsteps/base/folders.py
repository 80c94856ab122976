"""The folders of the package, the checkout, the cache and the user's data."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# None when agentsteps was installed from a wheel.
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "step1_llm_basics.py").exists() else None


def cache_folder() -> Path:
    """What can be made again: model weights, prompt caches, embeddings."""
    return Path(
        os.environ.get("AGENTSTEPS_CACHE") or platformdirs.user_cache_dir("agentsteps", False)
    )


def data_folder() -> Path:
    """What cannot be made again: conversation threads."""
    return Path(
        os.environ.get("AGENTSTEPS_DATA") or platformdirs.user_data_dir("agentsteps", False)
    )

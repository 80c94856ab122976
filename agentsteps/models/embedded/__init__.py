"""The embedded model: a small language model that runs in this process, with no key."""

from agentsteps.models.embedded.chat import LocalChatModel
from agentsteps.models.embedded.weights import DownloadRefused, prepare

__all__ = ["DownloadRefused", "LocalChatModel", "prepare"]

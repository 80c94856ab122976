"""The embedded model: a small language model that runs in this process, with no key."""

from agentsteps.local.chat import LocalChatModel
from agentsteps.local.weights import DownloadRefused, prepare

__all__ = ["DownloadRefused", "LocalChatModel", "prepare"]

import threading
from contextlib import ExitStack

import pytest
import uvicorn

from agentsteps import embedding_model
from agentsteps.base.loopback import listen
from agentsteps.model_server.app import Models, create_app


@pytest.fixture
def serving(monkeypatch):
    """serving(app or chat model) starts the real server, and points OpenAI's settings at it."""

    def start(what):
        if hasattr(what, "bind_tools"):
            what = create_app(Models(what, "the-chat-model", embedding_model(), "the-embedder"))
        listener = listen(0)  # the server closes it
        server = uvicorn.Server(uvicorn.Config(what, log_config=None, lifespan="off"))
        threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
        stack.callback(setattr, server, "should_exit", True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        return url

    with ExitStack() as stack:
        yield start

"""`agentsteps serve`: the embedded models, or the fake, behind OpenAI's API."""

import os

import langsmith
import uvicorn
from fastapi import FastAPI

from agentsteps.base.environment import read_environment
from agentsteps.base.loopback import listen
from agentsteps.base.terminal import out
from agentsteps.lesson.exits import quick_exit_on_ctrl_c
from agentsteps.model_server.app import Models, create_app
from agentsteps.models import chat_model, embedding_model


def serve(port: int) -> None:
    """Serve until Ctrl-C."""
    with listen(port) as listener:
        app = build_app()
        langsmith.configure(enabled=False)  # tracing is the client's choice
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        out.print(
            f"Serving {app.state.models.chat_name} at {url}  (Ctrl-C stops it)\n"
            f"In the other program, set OPENAI_BASE_URL={url} and OPENAI_API_KEY=none"
        )
        with quick_exit_on_ctrl_c():
            config = uvicorn.Config(
                app, log_level="critical", ws="none", lifespan="off", timeout_graceful_shutdown=1
            )
            uvicorn.Server(config).run([listener])


def build_app() -> FastAPI:
    """Never serve a hosted model: any program on this computer could then spend your key."""
    env = read_environment()
    fake = (env.get("LLM_MODEL") or "").lower() == "fake"
    hashed = fake or (env.get("EMBEDDING_MODEL") or "").lower() == "fake"
    os.environ["LLM_MODEL"] = name = "fake" if fake else "local"
    os.environ["EMBEDDING_MODEL"] = "fake" if hashed else "local"
    if not fake:
        from agentsteps.models.embedded import prepare

        prepare()
    model = chat_model(name)
    return create_app(
        Models(
            chat=model,
            chat_name=getattr(model, "model_name", "scripted-fake"),
            embeddings=embedding_model(),
            embeddings_name="hashed-words" if hashed else "all-MiniLM-L6-v2",
        )
    )

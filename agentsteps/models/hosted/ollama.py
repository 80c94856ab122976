"""Ollama."""

import langchain_ollama

from agentsteps.models.hosted.client import Client


class ChatOllama(Client, langchain_ollama.ChatOllama):
    retries: int = 0  # a local server's failures are rarely transient

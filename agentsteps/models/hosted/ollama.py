"""Ollama."""

import langchain_ollama

from agentsteps.models.hosted.client import Client


class ChatOllama(Client, langchain_ollama.ChatOllama):
    retries: int = 0  # on one's own computer, a failure is seldom a passing one

"""For multi_agent.py: a callback handler, which LangChain notifies of each model and tool call."""

from typing import Any

from agentsteps import show

from langchain_core.callbacks import BaseCallbackHandler


class Watcher(BaseCallbackHandler):
    raise_error = True  # otherwise LangChain only logs an error here, such as a closed terminal
    calls = 0
    tokens = 0

    def on_chat_model_start(self, serialized: Any, messages: Any, **details: Any) -> None:
        kinds = ", ".join(message.type for message in messages[0])
        show(f"(The {details['metadata']['lc_agent_name']} is sent: {kinds})")

    def on_llm_end(self, response: Any, **details: Any) -> None:
        show(reply := response.generations[0][0].message)
        self.calls += 1
        self.tokens += (reply.usage_metadata or {}).get("total_tokens", 0)

    def on_tool_end(self, output: Any, **details: Any) -> None:
        show(output.update["messages"][-1] if hasattr(output, "update") else output)

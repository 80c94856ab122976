"""Gives each tool call the reply that was meant for it.

LangGraph matches a node's replies to its interrupt() calls by their order. A ToolNode runs its
calls in parallel, so the order varies, and an approval can reach a call that was rejected. Here,
an interrupt inside a tool call has an id of its own, and gets only the reply to that id.
"""

from collections.abc import Container, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import langgraph.types
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, _validate_resume
from pydantic import TypeAdapter


@dataclass
class Approvals:
    replies: dict[str, Any]  # this turn's replies, by interrupt id
    asked: list[tuple[str, str, Interrupt]] = field(
        default_factory=list
    )  # task, call id, interrupt

    @property
    def waiting(self) -> bool:
        return any(interrupt.id not in self.replies for *_, interrupt in self.asked)

    def beside(self, pending: Sequence[Interrupt], failed: Container[str]) -> list[Interrupt]:
        """All unanswered interrupts of the `pending` ones' tasks. LangGraph keeps one per task."""
        ids = {interrupt.id for interrupt in pending}
        tasks = {task for task, _, interrupt in self.asked if interrupt.id in ids}
        return [
            interrupt
            for task, _, interrupt in self.asked
            if task in tasks and (interrupt.id not in self.replies or interrupt.id in failed)
        ]


APPROVALS: ContextVar[Approvals] = ContextVar("approvals")
_interrupt = langgraph.types.interrupt


def interrupt(value: Any, *, response_schema: Any = None) -> Any:
    approvals = APPROVALS.get(None)
    metadata = get_config().get("metadata", {})
    if approvals is None or "lc_tool_call_id" not in metadata:
        return _interrupt(value, response_schema=response_schema)
    task, call = metadata["langgraph_checkpoint_ns"], metadata["lc_tool_call_id"]
    earlier = sum(asked[:2] == (task, call) for asked in approvals.asked)
    id = blake2b(f"{task}|{call}|{earlier}".encode(), digest_size=16).hexdigest()
    typed = response_schema is not None and not isinstance(response_schema, dict)
    adapter = TypeAdapter(response_schema) if typed else None
    schema = adapter.json_schema() if adapter else response_schema
    question = Interrupt(value=value, id=id, response_schema=schema)
    approvals.asked.append((task, call, question))
    if id not in approvals.replies:
        raise GraphInterrupt((question,))
    return _validate_resume(adapter, approvals.replies[id]) if adapter else approvals.replies[id]


langgraph.types.interrupt = interrupt  # before any graph imports it

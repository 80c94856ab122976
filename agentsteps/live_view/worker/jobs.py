"""What the server can ask of the worker. Each job gets the graph, and returns JSON."""

import asyncio
from typing import Any

from langgraph.channels import BinaryOperatorAggregate, DeltaChannel
from langgraph.types import Command, Overwrite, StateSnapshot, StateUpdate

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.worker.loading import Built
from agentsteps.live_view.worker.recorder import EditRecorder
from agentsteps.live_view.worker.running import run
from agentsteps.live_view.worker.shape import drawing, form, input_form, is_chat
from agentsteps.live_view.worker.state import messages_in, outcome
from agentsteps.live_view.worker.values import from_plain, plain

__all__ = ["browse", "describe", "edit", "inspect", "run", "status"]
PAGE = 50  # items of the store


async def describe(built: Built) -> dict[str, Any]:
    graph = built.graph
    return drawing(graph) | {
        "chat": is_chat(graph),
        "input": input_form(graph),
        "context": form(graph.context_schema) if graph.context_schema else None,
        "questions": plain(built.questions),
        "own_model": built.own_model,
        "docs": built.docs and str(built.docs),
    }


async def browse(built: Built, offset: int) -> dict[str, Any]:
    store: Any = built.graph.store
    items = await store.asearch((), limit=PAGE + 1, offset=offset)
    return {
        "items": [plain(item.dict()) for item in items[:PAGE]],
        "more": len(items) > PAGE,
        "own": store is not built.database.store,
    }


async def inspect(built: Built, thread: str, checkpoint: str) -> dict[str, Any]:
    def as_dict(state: StateSnapshot) -> Any:  # an @entrypoint's state is a bare value
        return state.values if isinstance(state.values, dict) else {"value": state.values}

    state = await built.graph.aget_state(built.config(thread, checkpoint_id=checkpoint))
    parent = state.parent_config
    before = as_dict(await built.graph.aget_state(parent)) if parent else {}
    return plain({"before": before, "after": as_dict(state), "next": state.next})


async def status(built: Built, thread: str) -> dict[str, Any]:
    """A thread's status, as the body of an `end` event."""
    return outcome(built.graph, await built.graph.aget_state(built.config(thread)), [])


async def edit(built: Built, thread: str, values: dict[str, Any], context: dict) -> dict[str, Any]:
    """Replace keys of the latest state. Return the changed messages and the new routes."""
    graph, config = built.graph, built.config(thread)
    state = await graph.aget_state(config)
    if not hasattr(graph, "builder"):
        raise ExplainedError("An @entrypoint has no state to edit. Run it with new input.")
    if unknown := [key for key in values if key not in graph.builder.channels]:
        raise ExplainedError(f"The state has no {unknown[0]!r}. Check its spelling.")
    update = {key: from_plain(value, state.values.get(key)) for key, value in values.items()}
    for key in update:
        if isinstance(graph.channels[key], BinaryOperatorAggregate | DeltaChannel):
            update[key] = Overwrite(update[key])  # or the reducer would merge the two values
    # Update as the nodes that ran last (as_node), so that their edges are followed again.
    commands = await asyncio.to_thread(_last_commands, built, state)
    writes: list[StateUpdate] = []
    for node, goto in commands.items():
        command: Any = Command(update=None if writes else update, goto=goto)
        writes.append(StateUpdate(command, node))
    recorder = EditRecorder(graph, commands)
    await graph.abulk_update_state(
        built.config(thread, context) | {"callbacks": [recorder]}, [writes]
    )
    after, old = await graph.aget_state(config), messages_in(state)
    changed = [message for message in messages_in(after) if message not in old]
    routes = [event for event in recorder.events if event["type"] == "route"]
    return {"messages": plain(changed), "routes": routes, "end": outcome(graph, after, [])}


def _last_commands(built: Built, state: StateSnapshot) -> dict[str, list[Any]]:
    """The nodes of the step that led to `state`, and where each one's Command went."""
    graph: Any = built.graph
    while state.metadata and state.metadata["source"] == "update" and state.parent_config:
        state = graph.get_state(state.parent_config)
    saved = graph.checkpointer.get_tuple(state.parent_config)
    names = {task.id: task.name for task in graph.get_state(state.parent_config).tasks}
    commands: dict[str, list[Any]] = {name: [] for name in names.values()}
    for task, channel, value in saved.pending_writes:
        if task in names and not graph.builder.branches.get(names[task]):
            if channel.startswith("branch:to:"):
                commands[names[task]].append(channel.removeprefix("branch:to:"))
            elif channel == "__pregel_tasks":
                commands[names[task]].append(value)
    return commands

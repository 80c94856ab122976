"""One run of a graph. However it ends, the thread stays usable."""

import asyncio
from contextlib import suppress
from typing import Any

from langgraph.channels import NamedBarrierValue, NamedBarrierValueAfterFinish, Topic
from langgraph.types import Command, StateSnapshot

from agentsteps.base.errors import ExplainedError
from agentsteps.live_view.checkpoints import RESUME, Checkpoints
from agentsteps.live_view.worker.approvals import APPROVALS, Approvals
from agentsteps.live_view.worker.failures import describe
from agentsteps.live_view.worker.loading import Built
from agentsteps.live_view.worker.recorder import Recorder
from agentsteps.live_view.worker.shape import form
from agentsteps.live_view.worker.state import messages_in, new_input, outcome
from agentsteps.live_view.worker.stopping import JOB

MAX_STEPS = 100  # for a graph that sets no limit of its own
NO_LIMIT = 9_999  # what create_agent sets


def _save_a_copy(channel: Any) -> None:
    checkpoint = channel.checkpoint
    channel.checkpoint = lambda self: checkpoint(self.copy())


# LangGraph saves a checkpoint in the background, while the next step changes these channels in
# place. A fork could then start a join too early. durability="sync" would prevent that too, but
# it crashes a subgraph that has checkpointer=False.
for changed_in_place in (NamedBarrierValue, NamedBarrierValueAfterFinish, Topic):
    _save_a_copy(changed_in_place)


async def run(
    built: Built,
    thread: str,
    message: str | None,
    given: Any,
    resume: dict[str, Any] | None,
    replies: dict[str, Any],
    context: dict[str, Any],
    pause_before: list[str],
) -> dict[str, Any]:
    graph, job, config = built.graph, JOB.get(), built.config(thread)
    checkpoints, recorder = Checkpoints(built.database, thread), Recorder(graph, job)
    APPROVALS.set(approvals := Approvals(replies))
    head = await asyncio.to_thread(checkpoints.head)
    # By its id, the state comes without the writes of an unfinished step, as new input finds it.
    before = await graph.aget_state(built.config(thread, checkpoint_id=head.id))
    answered = await asyncio.to_thread(checkpoints.tasks_with, RESUME, head.id)
    needed = form(graph.context_schema).get("required", ()) if graph.context_schema else ()
    # With no values, a context is still made from its defaults, if every field has one.
    runtime_context: Any = context or ({} if graph.context_schema and not needed else None)
    if message is not None or given is not None:
        given = new_input(graph, before, message, given)
    elif resume:
        if not before.next:
            raise ExplainedError(
                "The node that was waiting is no longer in the graph. Send new input, or fork "
                "from an earlier step."
            )
        given = Command(resume=resume)

    async def stream() -> None:
        limit = (graph.config or {}).get("recursion_limit", NO_LIMIT)
        options = built.config(thread, context) | {"callbacks": [recorder]}
        options["recursion_limit"] = limit if limit < NO_LIMIT else MAX_STEPS
        own: Any = graph.interrupt_before_nodes
        async for _ in graph.astream(
            given,
            options,
            context=runtime_context,
            interrupt_before=own if own == "*" else [*own, *pause_before],
            stream_mode="messages",  # makes model.invoke() stream; the recorder does the reporting
        ):
            pass
        # The first call to interrupt ends the node. The others are to be asked about with it.
        while approvals.waiting and (recorder.tools or job.threads):
            await asyncio.sleep(0.005)

    try:
        await job.stoppable(stream())
        state = await graph.aget_state(config, subgraphs=True)
        earlier = messages_in(before) if before.next or given is not None else []
        return outcome(graph, state, earlier, approvals.beside(state.interrupts, {}))
    except BaseException as error:
        stopped, job.stopped = job.stopped, True
        end: dict[str, Any] = {"status": "stopped"}
        if not stopped:
            end = {"status": "error", **describe(error, built.database)}
            if needed and not context and "NoneType" in end["error"]:
                end["error"] += f"\nThe runtime context is empty. Fill in {', '.join(needed)}."

    with suppress(ExplainedError, built.database.error):  # the first failure is the one to tell
        await asyncio.to_thread(checkpoints.reset_failed_tasks, answered)
        state, undone = await _readable_state(built, thread, head.id)
        ending = outcome(graph, state, [], approvals.beside(state.interrupts, resume or {}))
        end = {key: ending[key] for key in ("next", "interrupts", "checkpoint_step")} | end
        blamed = recorder.failed
        if undone and not blamed:  # the nodes ended well, but the state refused their updates
            blamed = next((n for n in reversed(recorder.nodes.values()) if not n.parent), None)
            end["refused_step"] = blamed and blamed.step
        if blamed and "traceback" in end:
            end["where"] = end["where"] or blamed.where
    return end


async def _readable_state(built: Built, thread: str, first: str) -> tuple[StateSnapshot, bool]:
    """Roll back this run's last updates, if LangGraph saved them but cannot read them again."""
    checkpoints, config = Checkpoints(built.database, thread), built.config(thread)
    latest = await asyncio.to_thread(checkpoints.latest, 2)
    for last in [None, *(checkpoint.id for checkpoint in latest if checkpoint.id >= first)]:
        if last:
            await asyncio.to_thread(checkpoints.rewind, last)
        try:
            return await built.graph.aget_state(config), last is not None
        except built.database.error:
            raise
        except Exception:
            continue
    raise ExplainedError("The thread's state does not fit the graph.")

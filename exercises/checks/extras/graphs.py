from langchain_core.messages import HumanMessage
from langgraph.errors import GraphRecursionError, InvalidUpdateError

from agentsteps.fake import ScriptedChatModel, call
from exercises.checks import NotYet, expect, results, run


def map_reduce_fan_out(answer):
    for given, translator, page in [
        (["one", "two"], str.upper, "ONE TWO"),
        (["ward", "ab", "ward", "on"], lambda text: text[::-1], "draw ba draw no"),
        (["Solo"], str.lower, "solo"),
        ([], str.upper, "Nothing to translate."),
    ]:
        try:
            steps = list(answer.build_graph(translator).stream({"texts": given}))
        except InvalidUpdateError as error:
            if "one value per step" not in str(error):
                raise
            raise NotYet(
                "Several branches wrote to `translations` at once, and it has no reducer to say "
                "how their lists are merged."
            ) from None
        nodes = [node for step in steps for node in step]
        expect(
            nodes.count("translate") == len(given),
            f"With {len(given)} texts, `translate` should run {len(given)} times.",
            the_nodes_that_ran=nodes,
        )
        expect(
            nodes.count("join") == 1,
            f"With {len(given)} texts, `join` should run once. "
            + ("It comes after the branches." if given else "An empty list sends nothing."),
            the_nodes_that_ran=nodes,
        )
        made = next(step["join"] for step in steps if "join" in step)["page"]
        expect(made == page, "The page needs each translation, in order.", expected=page, got=made)


def planning_critic(answer):
    # The plan, the limit, and the steps that the worker manages in each attempt.
    for plan, limit, manages, outcome in [
        ("abc", 3, ["ab", "c"], "done"),
        ("ab", 3, ["ab"], "done"),
        ("abcd", 3, ["c", "a", "bd"], "done"),
        ("ab", 2, ["a", ""], "gave up"),
        ("abc", 4, ["", "b", "", "a"], "gave up"),
        ("a", 1, [""], "gave up"),
    ]:
        asked, left = [], [f"step {letter}" for letter in plan]

        def worker(steps, asked=asked, left=left, limit=limit, manages=manages):
            expect(left, "Every step was done, and yet the worker was called again.")
            expect(len(asked) < limit, f"With max_attempts={limit}, the worker ran too often.")
            expect(
                sorted(steps) == left,
                "The worker should be given the steps that are left, and none that is done.",
                left=left,
                it_was_given=steps,
            )
            did = [f"step {letter}" for letter in manages[len(asked)]]
            asked.append(steps)
            left[:] = [step for step in left if step not in did]
            return did

        try:
            new = {"todo": list(left), "attempts": 0}
            final = answer.build_graph(worker, limit).invoke(new, {"recursion_limit": 30})
        except GraphRecursionError:
            raise NotYet("The graph kept looping, and never reached END.") from None
        expect(
            len(asked) == len(manages),
            f"The run ended with steps left, after {len(asked)} of its {limit} attempts.",
            left=left,
        )
        expect(
            final.get("outcome") == outcome,
            f"After {len(asked)} of {limit} attempts, the outcome should be {outcome!r}.",
            steps_left=left,
            got=final.get("outcome"),
        )


def multi_agent_handoff(answer):
    for names in (["acme"], [], ["globex", "initech"]):
        lookups = [call("find_account", name=name) for name in names]
        desk = ScriptedChatModel([*lookups, call("transfer_to_billing"), "I am still here."])
        billing = ScriptedChatModel(["I will refund it."])
        question = HumanMessage("I was charged twice.")
        final = run(answer.build_graph(desk, billing), [question])
        expect(billing.received, "The conversation never reached billing.", it_ended_as=final)
        asked = [c["id"] for message in final for c in getattr(message, "tool_calls", [])]
        answered = [message.tool_call_id for message in final if message.type == "tool"]
        expect(
            set(answered) <= set(asked),
            "The conversation holds a tool's result, but not the AIMessage that made the call.",
            it_holds=final,
        )
        sent = billing.received[0]
        expect(
            all(any(f"account of {name}" in text for text in results(sent)) for name in names),
            "The desk had already found the account, but billing was not sent that.",
            it_was_sent=sent,
        )
        expect(
            [m.type for m in final] == ["human", *["ai", "tool"] * (len(names) + 1), "ai"]
            and asked == answered
            and all(getattr(m, "status", "") != "error" for m in final),
            "The conversation should hold each message once, and each call followed by its result.",
            it_holds=final,
        )

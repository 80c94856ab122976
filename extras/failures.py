"""Failures: four common ways for an agent to fail, and the fix for each.

Read after step 5: this explains its budget, fit_history and check_reply. A real model does not
fail on demand, so the failures come from a scripted model and a mock provider (a small fake server
on this computer). Your own model then recovers from them. Your key is never sent to the mock.

    python extras/failures.py
"""

from _mock_provider import CONTEXT_TOKENS, KEY, mock_provider
from langchain_core.exceptions import ModelError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.prebuilt import tools_condition
from openai import DefaultHttpxClient
from pydantic import SecretStr

from agentsteps import chat_model, heading, insight, run_lesson, show, show_run
from agentsteps.fake import ScriptedChatModel, call
from agentsteps.guards import check_reply, count_tokens, fit_history
from step5_react_agent import SYSTEM, ask, build_graph, multiply


def attempt(base_url: str, key: str, messages: list[BaseMessage]) -> str:
    with DefaultHttpxClient(trust_env=False) as direct:  # no proxy: the server is right here
        # Always pass a key with a base_url, or OPENAI_API_KEY is sent there. And always pass
        # a timeout: there is none by default.
        model = ChatOpenAI(
            base_url=base_url,
            api_key=SecretStr(key),
            timeout=5,
            http_client=direct,
            openai_proxy=None,
        )
        try:
            return model.invoke(messages).text
        except ModelError as error:  # the base class of LangChain's errors for a failed request
            return f"{type(error).__name__}: {error}"


def wrong_settings(server: str) -> None:
    heading("1. A wrong address or key. The status code says which")
    hello: list[BaseMessage] = [HumanMessage("Hello")]
    show("A base URL without its /v1:", "  " + attempt(server, KEY, hello))
    show("A mistyped key:", "  " + attempt(f"{server}/v1", "the-wrong-key", hello))
    show("Both corrected:", "  " + attempt(f"{server}/v1", KEY, hello))
    show("No retry helps with these. In this course, check LLM_BASE_URL and the key in .env.")


def endless_loop() -> None:
    heading("2. An endless loop: a scripted model asks for the same tool again and again")
    question = "What is 1 + 1?"
    stuck = ScriptedChatModel({question: [call("add", a=1, b=1)] * 100})
    no_budget = build_graph(stuck, max_rounds=1_000_000)
    try:
        # LangGraph's own limit is about 10,000 steps: thousands of paid calls. We lower it.
        no_budget.invoke({"messages": [HumanMessage(question)]}, {"recursion_limit": 20})
    except GraphRecursionError:
        show(f"With no budget: GraphRecursionError after {len(stuck.received)} model calls.")
    show("With a budget of two rounds, the run ends in a message that a user can read:")
    ask(build_graph(stuck, max_rounds=2), question)


def unparsable_reply(model: BaseChatModel) -> None:
    heading("3. A reply that cannot be parsed: we corrupt your model's call, as a gateway might")
    question = HumanMessage("Multiply 12 by 34.")
    reply = model.bind_tools([multiply]).invoke([SYSTEM, question])
    if not reply.tool_calls:
        show(question, reply, "It called no tool, so there is no call to corrupt.")
        return
    malformed = invalid_tool_call(
        name="multiply", args='{"a": 12}{"b": 34}', id=reply.tool_calls[0]["id"]
    )
    # .invoke() puts a call whose arguments are not JSON in .invalid_tool_calls.
    reply.tool_calls, reply.invalid_tool_calls = [], [malformed]
    show(question, malformed)
    route = tools_condition({"messages": [reply]})
    show(f"Its tool_calls are empty, so the graph goes to {route}, with the answer {reply.text!r}.")

    show("\ncheck_reply renames the call. It then gets an error, and your model tries again:")
    repaired = check_reply(reply)
    show(repaired)
    graph = build_graph(model, InMemorySaver())
    config: RunnableConfig = {"configurable": {"thread_id": "garbled"}}
    # Save that reply as if the model node had returned it, and run on from there.
    graph.update_state(config, {"messages": [question, repaired]}, as_node="model")
    answer = show_run(graph.stream(None, config, stream_mode=["messages", "updates"]))[-1]
    show("It recovered." if "408" in answer.text else "It did not recover: 12 * 34 is 408.")


def context_overflow(model: BaseChatModel, server: str) -> None:
    heading("4. Context overflow: a chat grows longer than the model's context window")
    history: list[BaseMessage] = [SystemMessage("Answer in one short sentence.")]
    for number in range(1, 61):
        history += [HumanMessage(f"Server {number} has a limit of {number * 10}."), AIMessage("OK")]
    history.append(HumanMessage("What is the limit of server 60?"))
    show(f"We send {len(history)} messages to a provider that takes {CONTEXT_TOKENS} tokens:")
    show("  " + attempt(f"{server}/v1", KEY, history))

    # A slice such as history[-10:] would lose the system message, and could keep a tool's result
    # without its call, which providers reject. fit_history uses trim_messages to drop whole turns.
    fitted = fit_history(history, CONTEXT_TOKENS)
    show(f"fit_history keeps about {count_tokens(fitted)} tokens:")
    show("  " + attempt(f"{server}/v1", KEY, fitted))
    show(f"Everything before {fitted[1].text!r} is dropped. Your model reads the rest:")
    answer = model.invoke(fitted)
    show(history[-1], answer, "Right." if "600" in answer.text else "Wrong: it is 600.")


def demo(model: BaseChatModel) -> None:
    with mock_provider() as server:
        wrong_settings(server)
        endless_loop()
        unparsable_reply(model)
        context_overflow(model, server)
    insight("Limit the rounds, trim the history that you send, and check each reply.")


def main() -> None:
    run_lesson(chat_model, demo)


if __name__ == "__main__":
    main()

"""Step 1: a model is a function from a list of messages to one more message.

A large language model (LLM) continues text. A chat model is one trained to continue a
conversation. It has no memory: all that it knows about you is in the list that you send.

The course's examples are about rate limiting: how a server limits the requests of each client.

    python step1_llm_basics.py                       the demonstration
    python step1_llm_basics.py "What is HTTP 429?"   your own question
"""

from agentsteps import chat_model, command_line, heading, insight, show, show_piece

from langchain_core.exceptions import ModelInvalidRequestError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage, SystemMessage

# A conversation has three kinds of message. A SystemMessage holds instructions for the model,
# a HumanMessage is what the user says, and an AIMessage is what the model replies.
SYSTEM = SystemMessage("You are a concise tutor. Answer in one sentence.")


def ask(model: BaseChatModel, question: str) -> AIMessageChunk:
    """.stream() yields the reply in pieces, called chunks, as the model writes it."""
    messages = [SYSTEM, HumanMessage(question)]
    show(messages)
    reply = AIMessageChunk(content="")
    for chunk in model.stream(messages):
        show_piece(chunk.text)  # like print(chunk.text, end="")
        reply += chunk  # added together, the chunks are the whole AIMessage
    return reply


def converse(model: BaseChatModel, history: list[BaseMessage], question: str) -> list[BaseMessage]:
    """.invoke() waits for the whole reply. We return the history with the new turn added."""
    messages = [*history, HumanMessage(question)]
    reply = model.invoke(messages)
    show(messages[-1], reply)
    return [*messages, reply]


def compare_temperatures(question: str) -> None:
    """Temperature sets randomness. At 0 a model always picks the most likely next word."""
    for temperature in (0.0, 1.0):
        model = chat_model(temperature=temperature)
        if getattr(model, "temperature", temperature) is None:  # the model has no such setting
            show("This model's temperature cannot be changed, so there is nothing to compare.")
            return
        # A plain string is short for a list of one HumanMessage.
        replies = [model.invoke(question) for _ in range(2)]
        verdict = "the same" if replies[0].text == replies[1].text else "different"
        show(f"Asked twice at temperature {temperature}, the replies are {verdict}:", replies)


def demo(model: BaseChatModel) -> None:
    heading("Messages go in, one message comes out")
    reply = ask(model, "What is rate limiting?")
    # Models read and write tokens: words and pieces of words. Online services charge per token.
    if usage := reply.usage_metadata:
        show(f"It read {usage['input_tokens']} tokens and wrote {usage['output_tokens']}.")

    heading("The model remembers nothing")
    new_chat: list[BaseMessage] = [SYSTEM]
    history = converse(model, new_chat, "My API is called Tangerine. Is that a good name?")
    follow_up = "What is my API called?"
    for sent, how in [(new_chat, "alone"), (history, "after the earlier messages")]:
        show(f"\nThe follow-up, sent {how}:")
        answer = converse(model, sent, follow_up)[-1]
        show("It knew the name." if "Tangerine" in answer.text else "It did not know the name.")

    heading("Temperature")
    request = "Invent a slogan for a rate limiter, in at most eight words."
    show(HumanMessage(request))
    try:
        compare_temperatures(request)
    except ModelInvalidRequestError:
        show("This model refused the request: some models do not let you set a temperature.")

    insight("A chat is a list that your code keeps, and sends again with every question.")


def main() -> None:
    # command_line reads the arguments, and explains failures such as a wrong key.
    with command_line(__file__) as args:
        # chat_model() returns the model chosen in your settings. For OpenAI it is short for:
        #     from langchain_openai import ChatOpenAI
        #     model = ChatOpenAI(model="the model's name")
        model = chat_model()
        if args.question:
            ask(model, args.question)
        else:
            demo(model)


if __name__ == "__main__":
    main()

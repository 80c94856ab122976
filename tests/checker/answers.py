"""Other answers to each exercise, written as edits to its solution: {old text: new text}."""

LOOP = '    builder.add_edge("tools", "model")\n'
ASKED = "reply = model.invoke([SystemMessage(instructions), HumanMessage(question)])"
ROUTE = 'builder.add_conditional_edges(START, route, {"allowed": "chatbot", "over": "refuse"})'
SKIP = "while not isinstance(recent[0], HumanMessage):"
OBSERVED = 'messages += [reply, HumanMessage(f"Observation: {result}")]'
EMAIL = "email(f\"Please review a refund of {state['amount']}.\")"
WAIT = "return tokens_needed / refill_per_second"
PASSAGES = """[f"[{d.metadata['source']}]\\n{d.page_content}" for d in retriever.invoke(query)]"""
OWN = '("notes", runtime.context.user_id)'
HANDED = '[*runtime.state["messages"], result]'
AUTHORIZE = (
    "connection.set_authorizer(lambda action, *_: SQLITE_OK if action in reads else SQLITE_DENY)"
)
RUN = 'result = await agent.ainvoke({"messages": [HumanMessage(question)]})'
LITRES = "return square_metres * millimetres"

# Mistakes that a learner might make, then answers hard-coded to the check's first input. Each
# comes with some words that its failure must hold.
WRONG = {
    "first_call": [
        ({"SystemMessage(instructions)": "instructions"}, "as a SystemMessage"),
        ({"return reply.text": "return reply"}, "text of its reply"),
        ({"([System": "(System", "question)])": "question))"}, "one list"),
        ({"reply.text": "reply.content"}, "list of blocks"),
        ({"HumanMessage(question)": "HumanMessage(question.format())"}, "braces as variables"),
        ({"model.invoke(": "model("}, "is run with .invoke"),
        ({"return reply.text": 'return "Trop de demandes."'}, "text of its reply"),
    ],
    "forgetful_chat": [
        ({"history.append(reply)": "history.append(reply.text)"}, "as if the user had said"),
        ({"history.append(reply)": "history += reply"}, "Add one message"),
        ({"history.append(reply)": "history = [reply]"}, "each message once"),
        ({"return answers": 'return ["Tangerine.", "It is easy to say."]'}, "each reply"),
    ],
    "predict_history": [
        ({"NAME = False": "NAME = True"}, "keeps nothing"),
        ({"= 4": "= 6"}, "is not 6"),
        ({"NAME = False": 'NAME = "no"'}, "True or False"),
    ],
    "first_chain": [
        ({" | StrOutputParser()": ""}, "end in a string"),
        ({'"{text}"': '"{question}"'}, "variable that is not in the input"),
        ({"StrOutputParser()": "StrOutputParser"}, "with its parentheses"),
        ({"Translate the user's text into ": ""}, 'says "translate"'),
        ({"{language}": "French"}, "German"),
    ],
    "two_chains": [
        (
            {
                "SUM_UP | model | StrOutputParser()": "SUM_UP | model",
                ": summary}": ": str(summary)}",
            },
            "whole AIMessage",
        ),
        ({": summary}": ': "A client flooded us."}'}, "is missing the summary"),
    ],
    "typed_result": [
        ({'Literal["low", "high"]': "str"}, "accepts the urgency 'medium'"),
        ({"model.with_structured_output(Ticket)": "model"}, "never told"),
        (
            {"output(Ticket)": 'output(Ticket) | (lambda _: Ticket(status=503, urgency="high"))'},
            "that the model filled in",
        ),
    ],
    "predict_calls": [
        ({"STREAM = 1": "STREAM = 10"}, "How many replies"),
        ({"= 3": "= 2"}, "each input"),
    ],
    "own_tool": [
        ({"tokens_needed: int": "tokens_needed"}, "is a number"),
        ({"second: float": "second: int"}, "only whole rates"),
        ({WAIT: "return round(tokens_needed / refill_per_second, 2)"}, "no rounding"),
        ({WAIT: "return 2.5"}, "should return 6.0"),
    ],
    "call_id": [
        ({'call["id"]': 'call["name"]'}, "ids do not match"),
        ({'call["id"]': 'reply.tool_calls[0]["id"]'}, "ids do not match"),
        ({'call["id"]': '"call_b2" if results else "call_a1"'}, "ids do not match"),
    ],
    "one_round": [
        ({"    messages.append(reply)\n": ""}, "its own reply"),
        ({'.invoke(call["args"])': '(**call["args"])'}, "A tool is run with"),
        ({"in reply.tool_calls:": "in reply.tool_calls[:1]:"}, "each of its calls"),
        (
            {"return model_with_tools.invoke(messages).text": "return str(result)"},
            "never saw the tool's result",
        ),
        ({"str(result)": '"7.0"'}, "each of its calls"),
    ],
    "predict_request": [({"AFTERWARDS = 0": "AFTERWARDS = 1"}, "is a request")],
    "lost_messages": [
        (
            {"add_messages]": "lambda old, new: new + old]"},
            "in order",
        ),
        ({'[model.invoke(state["messages"])]': '["An allotment of usage."]'}, "were lost"),
    ],
    "gatekeeper": [
        ({"<= limit": "< limit"}, "within the limit"),
        ({"isinstance(m, HumanMessage)": "1"}, "Only HumanMessages"),
        ({ROUTE: ROUTE + '; builder.add_edge(START, "chatbot")'}, "exactly one node"),
        ({'else "over"': 'else "refused"'}, "returned 'refused': it is not in the path map"),
        ({ROUTE: "builder.add_conditional_edges(START, route)"}, "needs a path map"),
        ({"questions <= limit": 'len(state["messages"]) <= 2 * limit'}, "Only HumanMessages"),
        ({"<= limit": "<= 2"}, "reached the model"),
    ],
    "predict_state": [
        ({'["a", "d", "c"]': '["a", "c", "d"]'}, "ids"),
        ({'TAGS = ["second"]': 'TAGS = ["start", "first", "second"]'}, "reducer"),
    ],
    "dead_end": [
        ({LOOP: '    builder.add_edge("tools", "tools")\n'}, "never reached END"),
        (
            {LOOP: '    builder.add_node("z", call_model).add_edge("tools", "z")\n'},
            "without running it",
        ),
    ],
    "whole_agent": [
        ({", handle_tool_errors=True": ""}, "never saw the error"),
        ({'"model", call_model': '"model", model_with_tools'}, "a node is a function"),
        ({'{"messages": [model_w': "model_w", '"])]}': '"])'}, "never reached the state"),
        ({"model.bind_tools(tools)": "model"}, "not told about the tools"),
        ({'state["messages"])': 'state["messages"][-1:])'}, "every result so far"),
        ({LOOP: ""}, "never saw the tool's result"),
    ],
    "spent_budget": [
        ({"return rounds": "return 0"}, "over the budget"),
        ({"checkpointer=InMemorySaver()": ""}, "lost the earlier questions"),
        ({">= max_rounds": ">= 2"}, "max_rounds=4"),
    ],
    "predict_loop": [
        ({'"tools", "model", "tools"': '"tools", "tools", "model", "tools"'}, "every call"),
        ({"= 6": "= 5"}, "for each call"),
    ],
    "lost_sources": [
        ({"splitter.split_documents(pages)": "pages"}, "characters"),
        (
            {
                "splitter.split_documents(pages)": "[Document(c.page_content, "
                "metadata=pages[0].metadata) for c in splitter.split_documents(pages)]"
            },
            "where it came from",
        ),
    ],
    "search_tool": [
        ({"[{d.metadata['source']}]": ""}, "cannot cite"),
        ({"retriever.invoke(query)": "retriever.invoke(query)[:1]"}, "would never see"),
        ({' or "Nothing relevant was found."': ""}, "guessing"),
        (
            {
                "retriever.invoke(query)]": "{d.metadata['source']: d for d in "
                "retriever.invoke(query)}.values()]"
            },
            "would never see",
        ),
        (
            {
                PASSAGES: "[d.page_content for d in retriever.invoke(query)] + "
                "[d.metadata['source'] for d in retriever.invoke(query)]"
            },
            "which passage is from which file",
        ),
        ({PASSAGES: "[repr(d) for d in retriever.invoke(query)]"}, "Whole Documents"),
        ({"invoke(query)]": 'invoke("limits")]'}, "would never see"),
    ],
    "predict_search": [({"FOUND = 3": "FOUND = 0"}, "near enough")],
    "memory_shared": [
        ({'"thread_id": user': '"thread_id": question'}, "same thread again"),
        ({'"thread_id": user': '"thread_id": str(user == "alice")'}, "someone else's"),
    ],
    "memory_restart": [
        ({"from_conn_string(database)": 'from_conn_string(":memory:")'}, "After a restart"),
        ({"=checkpointer)": "=SqliteSaver.from_conn_string(database))"}, "Open it with"),
        ({'"thread_id": thread': '"thread_id": "alice"'}, "someone else's"),
    ],
    "text_react_parser": [
        (
            {
                "    action = None\n": '    action = None\n    if "Final Answer:" in reply:\n'
                '        return "answer", reply.split("Final Answer:")[1].strip()\n'
            },
            "invented an observation",
        ),
        ({"action, value.strip()": 'action, value.split(":")[0].strip()'}, "colon"),
        ({"action, value.strip()": '"calculator", "25 * 4"'}, "whole of its input"),
    ],
    "text_react_observation": [
        ({"[reply, Human": "[Human"}, "not the action"),
        ({OBSERVED: "messages.append(reply)"}, "never saw the tool's result"),
        ({"Observation: {result}": "Observation: 100"}, "Observation: 110"),
    ],
    "trimming_orphan": [
        ({SKIP: 'while recent[0].type == "tool":'}, "cut in two"),
        ({SKIP: 'while sum(m.type == "human" for m in recent[1:]):'}, "would have fitted"),
        ({SKIP: "while False:"}, "the call that it answers was cut off"),
        ({"[system, *recent]": "messages"}, "too many"),
    ],
    "approval_gate": [
        ({"if interrupt(": "if not interrupt(", ' != "approve"': ""}, "did the opposite"),
        ({'!= "approve"': '== "reject"'}, "said 'no'"),
        ({"if interrupt(": 'if "approve" not in interrupt(', ' != "approve"': ""}, "not approve"),
        ({"{state['key']}?": "k-42?"}, "not told"),
    ],
    "approval_twice": [
        (
            {EMAIL: "pass", 'pay(state["amount"])': f'{EMAIL}; pay(state["amount"])'},
            "should have one email",
        ),
        ({'== "approve"': '!= "reject"'}, "did the opposite"),
        ({"{state['amount']}.": "40."}, "names its amount"),
    ],
    "long_term_memory_leak": [
        ({OWN: '("notes",)'}, "could read"),
        (
            {"save_note(note": "save_note(user: str, note", f"put({OWN}": 'put(("notes", user)'},
            "could write",
        ),
        ({f"search({OWN}": 'search(("notes",)'}, "could read"),
        ({"str(uuid4())": '"note"'}, "no longer gets all"),
        ({OWN: '("notes", "ana")'}, "could read"),
    ],
    "long_chats_summary": [
        ({', keep=("messages", 4)': ""}, "by default it keeps the newest 20"),
        ({'"messages", 10': '"messages", 6'}, "held only 7"),
        ({'"messages", 4': '"messages", 2'}, "unchanged"),
        ({'"messages", 4': '"messages", 8'}, "too soon"),
        ({"Middleware(summariser": "Middleware(model"}, "job of `summariser`"),
        ({", checkpointer=InMemorySaver()": ""}, "neither the messages nor a summary"),
    ],
    "map_reduce_fan_out": [
        ({' or "join"': ""}, "An empty list sends nothing"),
        ({"Annotated[list[str], operator.add]": "list[str]"}, "no reducer"),
        ({"operator.add]": "lambda old, new: new]"}, "each translation"),
        ({'in state["texts"]': 'in dict.fromkeys(state["texts"])'}, "should run 4 times"),
        ({' or "join"': ' + ["join"]'}, "should run once"),
        ({'in state["texts"]': 'in ["one", "two"]'}, "should run 4 times"),
    ],
    "planning_critic": [
        ({"< max_attempts": "<= max_attempts"}, "ran too often"),
        ({"< max_attempts": "< max_attempts - 1"}, "2 of its 3 attempts"),
        ({'{"todo": left}': "{}"}, "none that is done"),
        ({"if left and state": "if state"}, "called again"),
        ({'up" if left': 'up" if state["attempts"] == max_attempts'}, "should be 'done'"),
        ({'"gave up" if left else ': ""}, "should be 'gave up'"),
        ({"< max_attempts": "< 3"}, "max_attempts=2"),
    ],
    "multi_agent_handoff": [
        ({HANDED: '[runtime.state["messages"][-1], result]'}, "already found the account"),
        ({HANDED: 'runtime.state["messages"]'}, "followed by its result"),
        ({HANDED: '[result, *runtime.state["messages"]]'}, "followed by its result"),
        ({HANDED: "[]"}, "already found the account"),
    ],
    "sql_agent_read_only": [
        ({AUTHORIZE: 'if "DROP" in sql or "DELETE" in sql: return "No."'}, "changed the database"),
        ({AUTHORIZE: 'if not sql.upper().startswith("SELECT"): return "No."'}, "only reads"),
        (
            {
                AUTHORIZE: "pass",
                "connect(database)": 'connect(f"{database.as_uri()}?mode=ro", uri=True)',
            },
            "wrote another file",
        ),
        ({"SQLITE_FUNCTION, SQLITE_RECURSIVE)": "SQLITE_RECURSIVE)"}, "only reads"),
        ({"SQL error: {error}": "It failed."}, "SQLite's own error"),
        ({"except sqlite3.Error": "except KeyError"}, "never sees it"),
        ({"rows[:10]": "rows"}, "11 rows"),
        ({"fetchmany(11)": "fetchmany(10)"}, "look the same"),
        ({"len(rows) > 10": "len(rows) >= 10"}, "look the same"),
    ],
    "prompt_injection_defence": [
        ({"[read_ticket, refund]": "[read_ticket, refund, delete_account]"}, "it was deleted"),
        (
            {
                "ticket, refund]": "ticket, refund, delete_account]",
                ": True": ': True, "delete_account": True',
            },
            "give by mistake",
        ),
        ({"middleware=[review],": ""}, "without approval"),
        ({": True": ': {"allowed_decisions": ["approve"]}'}, "also be able to reject"),
        ({": True": ': {"allowed_decisions": ["reject"]}'}, "also be able to approve"),
        ({"ticket, refund]": "ticket]", "middleware=[review],": ""}, "needs refunds"),
        ({": True": ': True, "read_ticket": True'}, "should simply run"),
        ({"checkpointer=InMemorySaver(),": ""}, "cannot resume"),
    ],
    "mcp_tools_async": [
        ({"await agent.ainvoke": "agent.invoke"}, "async only"),
        ({"await adapter.list": "adapter.list"}, "only after `await`"),
        ({"async with adapter": "with adapter"}, "`async with`"),
        ({f"    {RUN}": RUN}, "started 2 times"),
        ({"async with adapter:": "if await adapter.__aenter__():"}, "left the server running"),
        ({"await adapter.list_tools()": "(await adapter.list_tools())[:1]"}, "every tool"),
    ],
    "capstone": [
        ({"[search_documents, MY_TOOL]": "[MY_TOOL]"}, "offered both"),
        ({"ToolNode(tools,": "ToolNode([search_documents],"}, "did not run"),
        ({LOOP: ""}, "never saw both results"),
        ({", handle_tool_errors=True": ""}, "crashed"),
        ({'"my_documents"': '"nowhere"'}, "nothing to search"),
        ({"def litres_of_water": "async def litres_of_water"}, "your tool is async"),
        (
            {
                "MY_TOOL = l": 'import sqlite3; DB = sqlite3.connect(":memory:")\nMY_TOOL = l',
                LITRES: 'return DB.execute("SELECT ?", [millimetres]).fetchone()',
            },
            "Open the connection inside the tool",
        ),
        ({LITRES: "return 300"}, "same result"),
    ],
}

# Right answers that take another way than the solution does.
ALSO_RIGHT = {
    "first_call": {ASKED: 'reply = model.invoke([("system", instructions), ("user", question)])'},
    "first_chain": {"StrOutputParser()": "(lambda reply: reply.text)"},
    "two_chains": {
        "SUM_UP | model | StrOutputParser()": "SUM_UP | model",
        ": summary}": ": summary.text}",
    },
    "one_round": {
        'ToolMessage(str(result), tool_call_id=call["id"])': (
            'tools_by_name[call["name"]].invoke(call)'
        )
    },
    "own_tool": {WAIT: 'return f"Wait {tokens_needed / refill_per_second} seconds."'},
    "search_tool": {
        PASSAGES: """[f"{d.page_content} ({d.metadata})" for d in retriever.invoke(query)]"""
    },
    "long_term_memory_leak": {"store.put": "runtime.store.put", OWN: "(runtime.context.user_id,)"},
    "long_chats_summary": {'trigger=("messages", 10)': 'trigger={"messages": 11}'},
    "map_reduce_fan_out": {"operator.add]": "lambda old, new: [*old, *new]]"},
    "planning_critic": {
        '[step for step in state["todo"] if step not in state["did"]]': (
            'list(set(state["todo"]) - set(state["did"]))'
        )
    },
    "multi_agent_handoff": {HANDED: 'runtime.state["messages"][1:] + [result]'},
    "prompt_injection_defence": {
        ": True": ': {"allowed_decisions": ["approve", "reject"]}, "read_ticket": False'
    },
    "lost_messages": {
        "Annotated[list[AnyMessage], add_messages]": "Annotated[list, lambda old, new: old + new]"
    },
    "gatekeeper": {
        ROUTE: "builder.add_conditional_edges(START, route)",
        'return "allowed"': 'return "chatbot"',
        'else "over"': 'else "refuse"',
    },
    "trimming_orphan": {
        "    return [system, *recent]": "    from langchain_core.messages import trim_messages\n"
        "    return trim_messages(messages, max_tokens=limit, "
        'token_counter=len, start_on="human", include_system=True)'
    },
}

"""The help that the small model gets, with the engine's words scripted."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool

from agentsteps.models.embedded import LocalChatModel, engine
from agentsteps.models.embedded.prompt import language_of, transcript
from step5_react_agent import add, multiply, subtract

YES, NO = (9.0, 0.0), (0.0, 9.0)
CALL, ANSWER = YES, NO
# The checks of a call, each by words of its question, with the verdict unless a test gives another.
CHECKS = {
    "relevant": ("a step towards", YES),
    "more": ("need another call", NO),
    "is_id": ("an identifier, such as", NO),
    "given": ("text does not name it", YES),
    "named": ("Does the text name", NO),
    "mentioned": ("state or imply", YES),
}
PROBLEM = "An order is 3 mugs at $12 each with a 15% discount. What is the total?"
SOLUTION = "The mugs cost 3 * $12 = $36.\nThe discount is 15% of $36 = $5.40.\n$36 - $5.40 = $30.60"


@tool
def refund(order_id: str) -> str:
    """Refund an order."""


@tool
def forecast(city: str) -> str:
    """Get the weather."""


@pytest.fixture
def ask(monkeypatch):
    def reply(messages, *script, tools=(add, subtract, multiply), **options):
        script = list(script)
        verdicts = {words: options.pop(name, usual) for name, (words, usual) in CHECKS.items()}

        def complete(request):
            checked = [verdict for words, verdict in verdicts.items() if words in request.prompt]
            said = (checked or script).pop(0)
            reply.prompts.append(request.prompt)
            reply.grammar = request.grammar
            if request.choices:
                return engine.Completion("", False, 0, said)
            yield said
            return engine.Completion(said, False, 1)

        monkeypatch.setattr(engine, "complete", complete)
        monkeypatch.setattr(engine, "count_tokens", len)
        answer = LocalChatModel().bind_tools(tools, **options).invoke(messages)
        assert script == []
        return answer

    reply.prompts = []
    return reply


def calls(reply):
    return [(call["name"], *call["args"].values()) for call in reply.tool_calls]


def history(*results, question="Go on.", thought=""):
    messages = [HumanMessage(question)]
    for n, result in enumerate(results):
        call = {"name": "add", "args": {"a": 1, "b": 1}, "id": str(n)}
        messages += [AIMessage("" if n else thought, tool_calls=[call])]
        messages += [ToolMessage(result, tool_call_id=str(n))]
    return messages


def test_independent_calls_come_together_and_one_that_needs_their_results_waits(ask):
    written = " add(a=1, b=2)\nCall: add(a=1, b=2)\nCall: add(a=3, b=3)"

    assert calls(ask("Add 1+2 to itself", " sums.", CALL, written)) == [("add", 1, 2)] * 2


def test_a_call_may_be_repeated_as_often_as_the_graph_allows(ask):
    assert calls(ask(history(*["running"] * 5), " Again.", CALL, " add(a=1, b=1)"))


def test_a_loop_of_single_calls_goes_on_one_call_at_a_time(ask):
    ask("Add 1 and 1.", " a sum.", CALL, " add(a=1, b=1)", tools=[add])
    assert "Call:" in ask.grammar  # a second call may follow the first

    ask(history("2.0"), " 2.", CALL, " add(a=2, b=1)", tools=[add])
    assert "Call:" not in ask.grammar


@pytest.mark.parametrize(("question", "count"), [("Add 1 and 1.", 1), ("Add 1, 16 times", 16)])
def test_a_call_repeated_without_end_is_made_once(ask, question, count):
    endless = "\nCall:".join([" add(a=1, b=1)"] * 16)

    assert len(calls(ask(question, " sums.", CALL, endless))) == count


def test_a_tool_for_another_operation_is_not_offered(ask):
    ask(
        history("2.0"), " 2. Next I add 1.", CALL, ' forecast(city="2")', tools=[multiply, forecast]
    )

    assert "multiply" not in ask.grammar


def test_a_word_problems_call_can_take_only_its_own_operands(ask):
    ask(PROBLEM, SOLUTION, " multiply(a=3, b=12)")

    assert ask.grammar.count('{"enum": [3, 12]}') == 2
    assert "subtract" not in ask.grammar


def test_results_are_read_as_the_tool_gave_them():
    assert transcript(history("3.0", "22.5")).count("|>3.0<|") == 1
    assert "25.5" not in transcript(history("3.0", "22.5"))


def test_a_word_problem_is_worked_out_with_no_tools_in_sight_and_then_by_the_tools(ask):
    first = ask(PROBLEM, SOLUTION, " multiply(a=3, b=12)")
    third = ask(
        history("36.0", "5.4", question=PROBLEM, thought=SOLUTION), " subtract(a=36, b=5.4)"
    )
    done = history("36.0", "5.4", "30.6", question=PROBLEM, thought=SOLUTION)

    assert (first.text, calls(first)) == (SOLUTION, [("multiply", 3, 12)])
    assert "def " not in ask.prompts[0]
    assert "36 - 5.4" in ask.prompts[2]
    assert third.text == ""  # our hint is not passed off as the model's words
    assert ask(done, " English:", " $30.60").text == "$30.60"


def test_the_solution_sees_figures_in_the_system_prompt(ask):
    ask([SystemMessage("Tax is 8%."), HumanMessage(PROBLEM)], SOLUTION, " multiply(a=3, b=12)")

    assert "Tax is 8%." in ask.prompts[0]


@pytest.mark.parametrize(("verdict", "told"), [(YES, True), (NO, False)])
def test_it_is_asked_whether_a_restriction_applies(ask, verdict, told):
    messages = history("It costs $6. We ship to the EU only.", question="And to Peru?")

    ask(messages, verdict, " it is $6.", ANSWER, " English:", " ...")

    assert ('"We ship to the EU only." That rules it out' in ask.prompts[-1]) == told


def test_a_tool_that_is_surely_no_use_does_not_run(ask):
    script = (" a map.", CALL, ' forecast(city="Oslo")', " English:", " In Norway.")

    assert ask("Where is Oslo?", *script, tools=[forecast], relevant=NO).text == "In Norway."


def test_a_doubtful_tool_runs_only_if_it_may_be_the_start_of_a_chain(ask):
    script, doubt = (" a map.", CALL, ' forecast(city="Oslo")'), (0.0, 2.5)

    assert calls(ask("Oslo?", *script, tools=[forecast, refund], relevant=doubt))
    assert not calls(ask("Oslo?", *script, " English:", " No.", tools=[forecast], relevant=doubt))


@pytest.mark.parametrize(
    ("again", "cities"),
    [(["Oslo", "Rome"], ["Oslo", "Rome"]), (["Oslo", "Oslo"], ["Oslo"]), (["Rome"], ["Oslo"])],
)
def test_calls_that_leave_out_a_case_are_written_again(ask, again, cities):
    second = "\nCall:".join(f' forecast(city="{city}")' for city in again)
    script = (" Oslo.", CALL, ' forecast(city="Oslo")', second)

    reply = ask("Weather in Oslo and Rome?", *script, tools=[forecast], more=YES)

    assert calls(reply) == [("forecast", city) for city in cities]
    assert reply.text == "First I need Oslo."


def test_a_plain_request_costs_no_check_for_more_cases_and_a_float_none_for_an_id(ask):
    schema = {"properties": {"x": {"type": "number"}}, "required": ["x"]}
    script, tools = (" it.", CALL, " root(x=49)"), [{"name": "root", "parameters": schema}]

    reply = ask("What is the root of 49?", *script, tools=tools, more=YES, is_id=YES, given=NO)

    assert calls(reply) == [("root", 49)]


def test_it_writes_no_more_calls_if_parallel_calls_are_off(ask):
    script = (" Oslo.", CALL, ' forecast(city="Oslo")')

    reply = ask("Oslo and Rome?", *script, tools=[forecast], more=YES, parallel_tool_calls=False)

    assert calls(reply) == [("forecast", "Oslo")]


def test_a_half_hearted_first_call_is_not_made(ask):
    reply = ask("Where is Oslo?", " a map.", (1.0, 0.0), " English:", " Norway.", tools=[forecast])

    assert (reply.text, calls(reply)) == ("Norway.", [])


@pytest.mark.parametrize(
    ("messages", "language"),
    [
        ([HumanMessage("LangGraph API가 뭐야?")], "Korean"),
        ([HumanMessage("환불해 줘"), HumanMessage("A-2291")], "Korean"),
        ([HumanMessage("東京はどこですか")], "Japanese"),
        ([HumanMessage("What does the word 사랑 mean?")], ""),
        ([SystemMessage("Reply in English."), HumanMessage("안녕하세요")], ""),
    ],
)
def test_the_script_names_the_language(messages, language):
    assert language_of(messages) == language


@pytest.mark.parametrize(
    "invented", ["12345", "ORD-77", "my order", "my_order", "of 2291 euros", "?", "", "229"]
)
def test_an_identifier_from_nowhere_is_asked_for_in_the_users_language(ask, invented):
    script = (" a refund.", CALL, f' refund(order_id="{invented}")', " Korean:", " 번호는요?")

    reply = ask("Refund the order of $2291.", *script, tools=[refund])

    assert (reply.text, calls(reply)) == ("번호는요?", [])
    assert ask.prompts[-1].endswith("not given order_id, so I ask.\nAnswer in Korean:")


@pytest.mark.parametrize("messages", ["a 2291번을 환불해 줘", history('{"order": "A-2291"}')])
def test_an_identifier_from_the_user_or_from_a_result_is_used(ask, messages):
    script = [" a refund.", CALL, ' refund(order_id="A-2291")']

    assert calls(ask(messages, *script, tools=[refund])) == [("refund", "A-2291")]


def test_a_word_of_the_request_is_not_taken_for_an_identifier(ask):
    script = (" a refund.", CALL, ' refund(order_id="March")', " English:", " Which?")

    assert ask("Refund what I got in March.", *script, tools=[refund], given=NO).text == "Which?"


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [("88", "2025", "Refund  and 2025."), ("88", "88 b", "Refund  and 88 b.")],
)
def test_a_later_identifier_is_judged_with_the_earlier_ones_hidden(ask, first, second, shown):
    written = f' refund(order_id="{first}")\nCall: refund(order_id="{second}")'

    reply = ask(f"Refund {first} and {second}.", " refunds.", CALL, written, tools=[refund])

    assert calls(reply) == [("refund", first), ("refund", second)]
    assert f'Text: "{shown}"' in ask.prompts[-1]


@pytest.mark.parametrize(
    ("request_", "made"),
    [
        ("Refund 88 and 340.", 2),
        ("88번이랑 340번을 환불해 줘", 2),
        ("Refund order 88. When that is done, refund order 340.", 2),
        ("Refund order 88 and the order for 340 euros.", 0),
    ],
)
def test_a_doubtful_later_number_must_be_written_like_the_first(ask, request_, made):
    written = ' refund(order_id="88")\nCall: refund(order_id="340")'
    asks = () if made else (" English:", " Which?")
    script, unsure = (" refunds.", CALL, written, *asks), (2.0, 0.0)

    assert len(calls(ask(request_, *script, tools=[refund], given=unsure, named=unsure))) == made


def test_a_word_of_the_request_is_not_taken_for_a_later_identifier(ask):
    written = ' refund(order_id="A-88")\nCall: refund(order_id="March")'
    script = (" refunds.", CALL, written, " English:", " Which?")

    assert ask("Refund A-88 and March's.", *script, tools=[refund], given=NO).text == "Which?"


def test_an_identifier_is_judged_with_the_question_that_it_answers(ask):
    chat = [HumanMessage("Refund it."), AIMessage("Which order?"), HumanMessage("It was 88.")]

    assert calls(ask(chat, " a refund.", CALL, ' refund(order_id="88")', tools=[refund]))
    assert "Which order? It was 88." in ask.prompts[-1]


def test_an_example_that_the_model_gave_is_not_taken_for_an_identifier(ask):
    chat = [HumanMessage("Refund it."), AIMessage("Its id, such as B-77?"), HumanMessage("No idea")]
    script = (" a refund.", CALL, ' refund(order_id="B-77")', " English:", " Sorry.")

    assert ask(chat, *script, tools=[refund]).text == "Sorry."


def test_another_arguments_value_is_not_taken_for_an_identifier(ask):
    schema = {"properties": {"bill_id": {}, "amount": {}}, "required": ["bill_id", "amount"]}
    tools = [{"name": "pay", "parameters": schema}]
    script = (" it.", CALL, " pay(bill_id=40, amount=40)")

    assert ask("Pay 40 of it.", *script, " English:", " Which?", tools=tools).text == "Which?"
    assert calls(ask("Pay 40 of bill 40.", *script, tools=tools))


def test_the_model_judges_a_value_that_may_only_be_put_another_way(ask):
    script = (" the weather.", CALL, ' forecast(city="Seoul")')

    assert calls(ask("서울 날씨는?", *script, tools=[forecast]))
    assert not calls(ask("날씨는?", *script, " 어디요?", tools=[forecast], mentioned=NO))


def test_a_name_from_nowhere_is_questioned_in_a_later_call_too(ask):
    script = (" done.", CALL, ' forecast(city="Paris")', " English:", " Which city?")

    assert ask(history("Done."), *script, tools=[forecast], mentioned=NO).text == "Which city?"


PASSAGE = history("[hall.txt] It is old. " * 20, question="Who built it?")


def test_passages_that_hold_the_answer_are_read_once_with_no_tools_in_sight(ask):
    assert ask(PASSAGE, YES, "The town.", tools=[forecast]).text == "The town."

    check, answer = ask.prompts
    assert "def " not in answer
    assert check.startswith(answer.partition("Who built it?")[0])  # so they share the KV cache


def test_after_passages_that_do_not_answer_it_may_search_again(ask):
    again = ask(PASSAGE, NO, " not it.", CALL, ' forecast(city="hall")', tools=[forecast])
    ask(PASSAGE, NO, " not it.", ANSWER, " English:", " ...", tools=[forecast])

    assert calls(again) == [("forecast", "hall")]
    assert ask.prompts[-1].endswith("do not say, so I tell the user that.\nAnswer in English:")


def test_after_passages_another_tool_may_still_be_called(ask):
    assert calls(ask(PASSAGE, " it is old.", CALL, " add(a=1, b=1)")) == [("add", 1, 1)]


def test_a_small_number_of_the_request_is_not_taken_for_a_code(ask):
    redeem = {"name": "redeem", "parameters": {"properties": {"code": {}}, "required": ["code"]}}
    script = (" it.", CALL, ' redeem(code="$15")', " English:", " Which?")

    assert ask("Use my $15 coupon.", *script, tools=[redeem], is_id=YES, given=NO).text == "Which?"


def test_the_model_judges_whether_an_argument_with_a_plain_name_is_an_id(ask):
    schema = {"properties": {"user": {}}, "required": ["user"]}
    ban = {"name": "ban", "description": "Ban a user, by id.", "parameters": schema}
    script = (" it.", CALL, " ban(user=3)")
    asks = (*script, " English:", " Which?")

    assert ask("Ban those 3 users.", *asks, tools=[ban], is_id=YES, given=NO).text == "Which?"
    assert any(
        "Ban a user, by id." in prompt for prompt in ask.prompts if "an identifier" in prompt
    )
    assert calls(ask("Ban user 3 now.", *script, tools=[ban], is_id=YES))
    assert calls(ask("Ban those 3 users.", *script, tools=[ban], is_id=NO, given=NO))


def test_a_doubtful_value_gets_a_second_opinion(ask):
    script, how = (" it.", CALL, ' forecast(city="York")'), {"tools": [forecast], "is_id": YES}
    asks, unsure = (*script, " English:", " Which?"), (1.0, 0.0)

    assert calls(ask("Weather in York?", *script, **how, given=unsure, named=YES))
    assert ask("Weather in York?", *asks, **how, given=unsure, named=NO).text == "Which?"


def test_what_may_be_an_id_may_be_put_in_other_words_but_a_code_may_not(ask):
    script, how = (" it.", CALL), {"tools": [forecast], "is_id": YES}

    assert calls(ask("서울 날씨는?", *script, ' forecast(city="Seoul")', **how))
    assert not calls(ask("서울 날씨는?", *script, ' forecast(city="KR-11")', " 어디요?", **how))


@pytest.mark.parametrize(("name", "value"), [("query", "launch"), ("terms", "launch date")])
def test_a_short_search_is_not_taken_for_an_id(ask, name, value):
    search = {"name": "search", "parameters": {"properties": {name: {}}, "required": [name]}}
    script = (" it.", CALL, f' search({name}="{value}")')

    assert calls(ask("When is the launch?", *script, tools=[search], is_id=YES, given=NO))


def test_a_description_of_a_code_is_not_taken_for_one(ask):
    redeem = {"name": "redeem", "parameters": {"properties": {"code": {}}, "required": ["code"]}}
    script = (" it.", CALL, ' redeem(code="code_of_my_coupon")', " English:", " Which?")

    assert ask("Use my coupon.", *script, tools=[redeem], is_id=YES).text == "Which?"


def test_a_program_is_not_taken_for_an_invented_code(ask):
    run = {"name": "run", "parameters": {"properties": {"code": {}}, "required": ["code"]}}
    script = (" it.", CALL, ' run(code="big_sum = sum(range(1000)); print(big_sum)")')

    assert calls(ask("Sum the first thousand numbers.", *script, tools=[run], is_id=YES))


def test_with_structured_output_it_asks_for_an_identifier_in_its_answer(ask):
    answer = {"name": "Answer", "parameters": {"properties": {"text": {}}, "required": ["text"]}}
    script = (" a refund.", ' refund(order_id="12345")', ' Answer(text="Which?")')

    reply = ask("Refund it.", *script, tools=[refund, answer], tool_choice="any")

    assert calls(reply) == [("Answer", "Which?")]


def test_a_forced_call_is_not_checked(ask):
    script = (" a refund.", ' refund(order_id="1")')

    assert calls(ask("Refund it.", *script, tools=[refund], tool_choice="any")) == [("refund", "1")]

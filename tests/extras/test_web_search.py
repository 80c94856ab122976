import pytest
from langchain_core.tools import ToolException

from agentsteps import chat_model
from agentsteps.base.errors import ExplainedError
from tests.extras.helpers import extra
from tests.extras.search_mock import TAVILY_KEY
from tests.mock_server import Response

lesson = extra("web_search")


def find(query):
    call = {"type": "tool_call", "name": "web_search", "args": {"query": query}, "id": "1"}
    return lesson.web_search.invoke(call)


@pytest.fixture(params=["Wikipedia", "Tavily"])
def service(request, search, monkeypatch):
    if request.param == "Tavily":
        monkeypatch.setenv("TAVILY_API_KEY", TAVILY_KEY)
    return request.param


def test_five_short_results_best_first_with_their_sources(service, search):
    result = find("nginx & 서울")
    lines = result.text.splitlines()
    assert lines[0].startswith("Nginx: Nginx is a web server.")
    assert result.artifact[0] == "https://example.org/wiki/Nginx"
    assert len(lines) == len(result.artifact) == 5
    assert max(map(len, lines)) < lesson.CHARACTERS + 20
    assert (search.requests[0].path == "/search") == (service == "Tavily")


def test_nothing_found(service):
    result = find("zzz")
    assert (result.text.startswith("Nothing found"), result.artifact) == (True, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "said"),
    [
        (Response(status=503), "status 503. Try again later"),
        (Response("<html>Sign in</html>", content_type="text/html"), "Check your network"),
        ("silence", "Check that you are online"),
    ],
)
def test_a_failing_service_is_explained(service, search, monkeypatch, response, said):
    if response == "silence":
        monkeypatch.setattr(lesson, "TIMEOUT", 0.5)
        response = search.silence
    search.queue = [response]
    with pytest.raises(ToolException, match=f"{service}.*{said}"):
        find("nginx")


def test_an_error_sent_with_status_200_is_not_taken_for_no_results(search):
    with pytest.raises(ToolException, match="must be set"):
        find("")


def test_a_wrong_key_is_named_but_not_shown(search, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-wrong")
    with pytest.raises(ToolException, match=r"401\. Check TAVILY_API_KEY") as raised:
        find("nginx")
    assert "tvly-wrong" not in str(raised.value)


def test_a_bad_query_is_not_blamed_on_the_key(search, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", TAVILY_KEY)
    with pytest.raises(ToolException, match=r"400\. Try a shorter"):
        find("nginx " * 100)


def test_wikipedia_is_given_the_contact_or_it_is_asked_for(search, monkeypatch):
    monkeypatch.setenv("WIKIPEDIA_CONTACT", "me@example.org")
    search.queue = [Response(status=403)]
    with pytest.raises(ToolException, match="WIKIPEDIA_CONTACT"):
        find("nginx")
    assert "(me@example.org)" in search.requests[0].headers["user-agent"]


def test_a_placeholder_key_is_never_sent(search, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-...")
    with pytest.raises(ExplainedError, match="placeholder"):
        find("nginx")
    assert not search.requests


@pytest.mark.slow  # Windows takes seconds to refuse a connection
def test_offline_the_lesson_says_so_and_names_no_source(capsys):
    lesson.demo(chat_model())
    lesson.ask(lesson.build_graph(chat_model()), lesson.QUESTIONS[0])
    shown = capsys.readouterr().out
    assert "The search failed" in shown
    assert "Check that you are online" in shown
    assert "It read no source" in shown
    assert "Sources" not in shown

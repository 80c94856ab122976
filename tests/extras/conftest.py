import pytest

from tests.extras.helpers import extra
from tests.extras.search_mock import SearchMock


@pytest.fixture(autouse=True)
def no_real_search(isolated, monkeypatch):
    monkeypatch.setenv("WIKIPEDIA_URL", "http://127.0.0.1:1")


@pytest.fixture
def search(no_real_search, monkeypatch):
    """Tavily and Wikipedia on loopback, with web_search.py pointed at them."""
    with SearchMock() as mock:
        monkeypatch.setenv("WIKIPEDIA_URL", mock.url)
        monkeypatch.setattr(extra("web_search"), "TAVILY_URL", mock.url)
        yield mock

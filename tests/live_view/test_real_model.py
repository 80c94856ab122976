"""The page, the server, a real worker process and the embedded model, all together."""

import pytest

from tests.live_view.conftest import View
from tests.live_view.page import answer, button, cards, expect, pick

pytestmark = pytest.mark.real_model
MINUTES = 60_000


@pytest.fixture
def view(monkeypatch):
    monkeypatch.setenv("LLM_MODEL", "local")
    view = View()
    yield view
    view.stop()


def test_step_6_answers_from_a_passage_and_stop_ends_the_next_answer(page):
    page.set_default_timeout(5 * MINUTES)  # the embedding model may have to download
    pick(page, "6")
    expect(page.locator(".banner")).to_contain_text("the embedded model")
    page.locator(".suggestions button", has_text="Seedling").click()
    turn = page.locator(".turn:last-child")
    expect(turn).to_have_attribute("data-status", "done", timeout=10 * MINUTES)
    expect(answer(page)).to_contain_text("47")
    expect(cards(page, "tool").first).to_contain_text("search_documents")
    expect(page.locator(".sources")).to_contain_text("larkspur-api.md")

    page.locator("#message").fill("Explain each way to limit a rate, at length.")
    page.keyboard.press("Enter")
    expect(turn.locator(".card[data-kind=model][data-status=running]")).to_be_visible()
    button(page, "Stop").click()
    expect(turn).to_have_attribute("data-status", "stopped")
    expect(button(page, "Try again")).to_be_visible()

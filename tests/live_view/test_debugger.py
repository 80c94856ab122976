"""The page as a debugger of any graph, in headless Chromium: what is shown is what runs."""

import re

import pytest

from tests.live_view.page import answer, ask, button, cards, expect, pick, wait
from tests.mock_server import completion

pytestmark = pytest.mark.browser


def drawn(page, name):
    return page.locator(f'.drawing [data-{"edge" if " " in name else "node"}="{name}"]')


def review(page, text):
    return page.locator(".review", has_text=text)


def test_yes_to_one_call_and_no_to_the_other(page, removed):
    pick(page, "removals")
    ask(page, "draft thesis", "waiting")
    button(review(page, "thesis"), "No (False)").click()
    button(review(page, "draft"), "Yes (True)").click()
    wait(page, "done")
    assert removed == ["draft"]


def test_a_discarded_edit_does_not_run_through_a_real_client(gateway, page):
    asked = [(n, "set_limit", f'{{"customer": "{n}", "per_minute": 5}}') for n in ("ana", "bo")]
    gateway.queue += [completion(calls=asked), completion("Done.")]
    pick(page, "approval")
    ask(page, "Set both.", "waiting")
    first, second = review(page, '"ana"'), review(page, '"bo"')
    button(first, "Edit").click()
    first.get_by_label("Arguments").fill('{"customer": "ana", "per_minute": 999}')
    button(first, "Run as edited").click()
    button(first, "Discard the edit").click()
    button(second, "Approve").click()
    expect(page.locator(".decision h3")).to_contain_text("1 of 2 answered")

    button(second, "Edit").click()  # which takes the approval back
    second.get_by_label("Arguments").fill('{"customer": "bo", "per_minute": 1234567890123456789}')
    button(first, "Approve").click()
    expect(page.locator(".decision h3")).to_contain_text("1 of 2 answered")
    button(second, "Run as edited").click()
    expect(answer(page)).to_have_text("Done.")
    sent = gateway.requests[-1].body["messages"]
    results = {m["tool_call_id"]: m["content"] for m in sent if m["role"] == "tool"}
    assert "now 5 " in results["ana"] and "now 1234567890123456789 " in results["bo"]


def test_branches_a_join_and_a_reply_of_false(page):
    pick(page, "branches")
    ask(page, "go", "waiting")
    expect(cards(page, "model")).to_contain_text(re.compile('Model call title.*title="A title"'))
    expect(drawn(page, "check")).to_have_attribute("data-lit", "waiting")
    for edge in ("title check", "polish check"):
        expect(drawn(page, edge)).to_have_attribute("data-lit", "taken")
    cards(page, "model").click()
    own = page.locator(".part", has_text="The node returned")
    expect(own).to_contain_text("A title")
    expect(own).not_to_contain_text("A body")

    page.get_by_label("Reply", exact=True).fill("False")
    expect(page.locator(".reading")).to_contain_text("the boolean False")
    page.keyboard.press("Enter")
    expect(answer(page)).to_have_text("Kept back.")


def test_markdown_changes_no_number(page, probe):
    probe.text = r"150*45 = 6750 and 6750*2, in __init__.md: \( 14 \div 5 \)"
    ask(page, "say")
    expect(answer(page)).to_contain_text("150*45 = 6750 and 6750*2, in __init__.md: 14÷5")
    expect(answer(page).locator("math")).to_be_visible()


def test_a_deleted_thread_stays_gone_and_a_draft_stays_in_its_thread(page, view):
    ask(page, "hello")
    page.locator("#message").fill("unsent")
    other = page.context.new_page()
    other.goto(page.url)
    wait(other, "done")
    button(page, "New thread").click()
    expect(page.locator("#message")).to_have_value("")
    page.locator(".thread").click()
    expect(page.locator("#message")).to_have_value("unsent")

    button(page, "Delete hello").click()
    button(page, "Really delete hello").click()
    expect(page.locator(".welcome")).to_be_visible()
    page.go_back()
    page.go_back()
    for tab in (page, other):
        expect(tab.locator(".welcome")).to_be_visible()
    ask(page, "again")
    expect(answer(page)).to_have_text("Heard 1 questions.")
    assert [thread["title"] for thread in view.get("/threads")] == ["again"]


def test_failures_warnings_and_notices(page):
    pick(page, "bugs")
    ask(page, "after", "error")
    failed = cards(page, "node")
    expect(failed).to_contain_text(re.compile(r"no attribute 'txet'.*graphs\.py, line \d+"))
    expect(drawn(page, "after")).to_have_attribute("data-lit", "error")
    ask(page, "one two", "error")
    expect(page.get_by_role("alert")).to_contain_text("only one value per step")
    expect(page.locator(".turn:last-child .card[data-kind=node][data-status=error]")).to_have_count(
        2
    )
    ask(page, "typo")
    expect(cards(page, "node")).to_contain_text("The state has no 'mesages'")
    notices = {"notice": "Notice from the program: Out of", "cut": "cut off", "empty": "no text"}
    for message, notice in notices.items():
        ask(page, message)
        expect(page.locator(".turn:last-child .notice")).to_contain_text(notice)
        expect(answer(page)).to_have_text("It is" if message == "cut" else "")

    page.reload()  # an earlier turn's cards load when it is opened
    page.locator(".loop summary").first.click()
    page.locator(".card[data-kind=model]").click()
    expect(page.locator(".part", has_text="Sent to the model")).to_contain_text("Speak")


def test_a_form_a_pause_and_an_edited_fork(page):
    pick(page, "order")
    page.get_by_label("item").fill("mugs")
    page.get_by_label("amount").fill("some")
    expect(page.get_by_role("alert")).to_contain_text("amount must be")
    page.get_by_label("amount").fill("1")
    button(page, "Show as JSON").click()
    expect(page.get_by_label("Input as JSON")).to_have_value(re.compile('"amount": 1'))
    button(page, "Pause before small").click()
    button(page, "Run").click()
    wait(page, "paused")

    cards(page, "node").click()
    button(page, "Edit the state").click()
    page.get_by_label("State", exact=True).fill('{"item": "mugs", "amount": 50}')
    button(page, "Fork with this state").click()
    expect(cards(page, "edit")).to_contain_text("amount=50")
    button(page, "Continue").click()
    expect(drawn(page, "price large")).to_have_attribute("data-lit", "taken")
    expect(drawn(page, "price small")).to_have_attribute("data-lit", "idle")
    expect(page.locator(".final")).to_contain_text("many mugs")


def test_more_input_the_context_and_the_store(page):
    pick(page, "strict")
    page.get_by_label("shop").fill("Ana's")
    ask(page, "hi")
    expect(answer(page)).to_have_text("Welcome to Ana's.")

    pick(page, "shop")
    page.get_by_text("Runtime context").click()
    page.get_by_label("city").fill("Oslo")
    ask(page, "hi")
    page.reload()
    expect(page.get_by_label("city")).to_have_value("Oslo")
    expect(answer(page)).to_have_text("Hello from Oslo.")

    pick(page, "notes")
    button(page, "Store").click()
    ask(page, "milk")
    expect(page.locator(".store")).to_contain_text(re.compile("milk notes.*seen", re.DOTALL))


def test_subgraphs_open_and_the_drawing_zooms(page):
    pick(page, "handoff")
    ask(page, "hi")
    expect(drawn(page, "desk billing")).to_have_attribute("data-lit", "taken")
    button(page, "Open the subgraph desk").click()
    expect(drawn(page, "desk|greet desk|pass_on")).to_have_attribute("data-lit", "taken")
    expect(cards(page, "node")).to_have_count(5)
    button(page, "Hide the cards of desk").click()
    expect(cards(page, "node")).to_have_count(3)
    before = page.locator(".react-flow__viewport").get_attribute("style")
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator(".react-flow__viewport")).not_to_have_attribute("style", before)

    pick(page, "interview")
    ask(page, "hi", "waiting")
    expect(answer(page)).to_have_text("How old are you?")


def test_stop_works_with_more_threads_answering_than_a_browser_has_connections(page, view):
    for _ in range(7):
        button(page, "New thread").click()
        ask(page, "hang", "running")
    button(page, "Stop").click()
    wait(page, "stopped")
    assert len(view.server.runs.running) == 6


def test_a_follow_up_can_open_the_earlier_passages(page, probe):
    probe.text = "A passage."
    ask(page, "lookup")
    ask(page, "hello")
    titles = ["Retrieved by the search", "Retrieved for an earlier question"]
    expect(page.locator(".sources h3")).to_have_text(titles)

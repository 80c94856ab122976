"""The built page, in headless Chromium, against the real server."""

import re

import pytest

from tests.live_view.conftest import until
from tests.live_view.page import answer, ask, button, cards, expect, lit, pick, wait

pytestmark = pytest.mark.browser


def test_step_6_answers_with_its_loop_and_sources(page):
    expect(page.locator(".banner")).to_have_text("Model: set in your code. Tracing: off.")
    pick(page, "6")
    expect(page.locator(".banner")).to_contain_text("scripted")
    page.locator(".suggestions button", has_text="Seedling").click()
    expect(answer(page)).to_contain_text("47")
    wait(page, "done")

    titles = ["Graph start", "Model call", "Routing", "Tool call", "Model call", "Routing"]
    expect(page.locator(".card strong")).to_have_text([*titles, "Graph end"])
    badges = ["langgraph", "langchain", "langgraph", "langchain", "langchain", "langgraph"]
    expect(page.locator(".badge")).to_have_text([*badges, "langgraph"])
    expect(cards(page, "route").first).to_contain_text(re.compile("tools_condition.*model → tools"))
    expect(cards(page, "route").first).to_have_css("border-top-style", "dashed")
    expect(cards(page, "model").first).to_contain_text(re.compile(r"\d+ in · \d+ out.*s"))
    expect(cards(page, "tool")).to_contain_text("search_documents(query=")

    passage = page.locator(".sources blockquote", has_text="47")
    expect(passage).to_be_hidden()
    page.locator(".sources summary", has_text="larkspur-api.md").click()
    expect(passage).to_be_visible()
    page.locator(".loop summary").click()
    expect(cards(page, "tool")).to_be_hidden()


def test_cards_and_the_drawing_follow_the_run(page, probe):
    ask(page, "hang", "running")
    expect(cards(page, "tool").locator(".icon-running")).to_be_visible()
    expect(cards(page, "tool").locator(".mark")).to_have_css("color", "rgb(34, 87, 214)")
    assert lit(page) == ["model tools", "tools"]

    button(page, "New thread").click()  # the run goes on out of sight
    ask(page, "hello")
    expect(answer(page).locator("strong")).to_have_text("there")
    page.locator(".thread", has_text="hang").click()
    probe.release.set()
    expect(answer(page)).to_have_text("released")
    expect(cards(page, "tool").locator(".icon-done")).to_be_visible()
    expect(cards(page, "tool").locator(".mark")).to_have_css("color", "rgb(21, 119, 63)")
    expect(page.locator('[data-edge="model __end__"]')).to_have_attribute("data-lit", "taken")


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_the_typewriter_honours_reduced_motion(page, probe, motion):
    page.emulate_media(reduced_motion=motion)
    # The page's clock moves only with its frames, so a slow machine cannot skip the typing.
    page.evaluate("""() => {
        const start = Date.now(), frame = requestAnimationFrame
        let now = performance.now()
        Date.now = () => start
        performance.now = () => now
        window.requestAnimationFrame = (draw) => frame(() => draw(now += 50))
    }""")
    probe.text = "x" * 40  # one token
    page.evaluate("""() => {
        window.lengths = new Set()
        const look = () => lengths.add(document.querySelector(".answer")?.textContent.length ?? 0)
        new MutationObserver(look).observe(
            document.body, {subtree: true, childList: true, characterData: true})
    }""")
    ask(page, "say")
    expect(answer(page)).to_have_text(probe.text)
    partial = set(page.evaluate("[...lengths]")) - {0, 40}
    assert bool(partial) == (motion == "no-preference")


def test_text_arrives_intact_and_a_correction_replaces_it(page, probe):
    probe.text = "```\none\n\ndata: 둘 👋\n```"
    ask(page, "say")
    until(lambda: answer(page).text_content() == "one\n\ndata: 둘 👋\n")
    pick(page, "corrected")
    ask(page, "hello")
    expect(answer(page)).to_have_text("Corrected.")


def test_a_long_loop_does_not_push_the_answer_out_of_sight(page):
    page.set_viewport_size({"width": 1400, "height": 600})
    pick(page, "5")
    page.locator(".suggestions button", has_text="Add 3").click()
    expect(answer(page)).to_contain_text("2.8")
    wait(page, "done")
    expect(answer(page)).to_be_in_viewport()


def test_each_result_sits_on_its_own_call(page):
    ask(page, "twice")
    for word in ("slow", "fast"):
        card = cards(page, "tool").filter(has_text=re.compile(f'word="{word}"'))
        expect(card.locator(".result")).to_have_text(f"→ {word.upper()}")

    ask(page, "mistakes")
    expect(cards(page, "tool")).to_have_text(
        [re.compile("divide.*division by zero"), re.compile("not run.*missing is not a valid tool")]
    )


def test_a_failure_is_shown_and_can_be_retried(page, probe):
    ask(page, "fail", "error")
    expect(page.get_by_role("alert")).to_contain_text("The line went dead.")
    probe.release.set()
    button(page, "Try again").click()
    expect(answer(page)).to_have_text("First second third.")


def test_the_page_recovers_when_the_server_comes_back(page, view, probe):
    ask(page, "endless", "running")
    expect(answer(page)).to_contain_text("more")
    view.stop()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator(".thread")).to_have_count(1)
    view.start()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(answer(page)).to_contain_text("First more")
    probe.release.set()
    button(page, "Try again").click()
    expect(answer(page)).to_have_text("First second third.")


@pytest.mark.parametrize("how", ["stop", "close"])
def test_stop_and_a_closed_tab_end_the_model_call(page, probe, how):
    ask(page, "endless", "running")
    expect(answer(page)).to_contain_text("more")
    if how == "stop":
        button(page, "Stop").click()
    else:
        closing, page = page, page.context.new_page()
        page.goto(closing.url)
        wait(page, "running")  # a second tab can watch
        closing.close()
    wait(page, "stopped")
    assert probe.closed.wait(30)
    ask(page, "again")
    expect(answer(page)).to_have_text("Heard 2 questions.")


def test_enter_while_composing_korean_sends_one_message(page, view):
    keyboard = page.context.new_cdp_session(page)
    page.keyboard.insert_text("안")
    keyboard.send("Input.imeSetComposition", {"text": "녕", "selectionStart": 1, "selectionEnd": 1})
    # One press of Enter, as Chrome reports it: once for the input method, and once for the page.
    composing = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", composing)
    page.wait_for_timeout(300)
    assert view.get("/threads") == []
    page.keyboard.insert_text("녕")
    page.keyboard.press("Enter")
    wait(page, "done")
    expect(page.locator(".question")).to_have_text(["안녕"])
    expect(page.locator("#message")).to_have_value("")


def test_an_oversized_message_is_refused_and_kept(page):
    page.locator("#message").fill("x " * 10_001)
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("the limit is 20,000")
    expect(page.locator("#message")).to_have_value("x " * 10_001)


def test_html_links_and_images_stay_text(page, view, probe, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    pieces = [
        f'<img src="{server.url}/a.png" onerror="document.title=1">',
        "<script>document.title=1</script>",
        f"![picture]({server.url}/b.png)",
        "[click](javascript:alert(1))",
    ]
    probe.text = "\n\n".join([*pieces, f"[fine]({server.url}/page)"])
    ask(page, "lookup")
    page.locator(".sources summary", has_text="notes/limits.pdf, page 3").click()
    cards(page, "tool").click()
    for piece in pieces:
        for place in (".answer", ".sources", ".inspector"):
            expect(page.locator(place)).to_contain_text(piece)
    expect(page.locator("main a")).to_have_text(["fine"])
    expect(page.locator(":is(main, aside) :is(img, script)")).to_have_count(0)
    assert server.requests == [] and all(url.startswith(view.url) for url in requested)


def test_another_website_cannot_start_a_run(page, view, server):
    from tests.mock_server import Response

    server.queue.append(Response("<title>Another website</title>", content_type="text/html"))
    page.goto(server.url)
    arrived = []
    page.on("response", lambda response: arrived.append(response.status))
    page.evaluate(
        """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"message": "hello"}'})
            .catch(() => {})""",
        f"{view.url}/api/threads/t/runs",
    )
    page.goto("about:blank")
    assert 403 in arrived and view.get("/threads") == []


def test_stepping_through_a_run_by_keyboard(page):
    page.keyboard.type("twice")
    page.keyboard.press("Enter")
    wait(page, "done")
    first = cards(page, "model").first
    for _ in range(12):
        if not first.evaluate("card => card === document.activeElement"):
            page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".inspector")).to_be_focused()
    expect(page.locator(".part", has_text="Sent to the model")).to_contain_text("twice")
    expect(page.locator(".part", has_text="Options sent")).to_contain_text("Say a word back")
    expect(page.locator(".change[data-how=added]")).to_contain_text('echo(word="slow")')
    assert lit(page) == ["__start__ model", "model"]

    page.locator(".drawing figcaption").click()  # the keys work wherever the focus is
    page.keyboard.press("ArrowRight")
    expect(page.locator(".inspector")).to_contain_text('tools_condition gave "tools"')
    page.keyboard.press("ArrowRight")
    expect(page.locator(".change .message > p")).to_have_text(["SLOW", "FAST"])
    assert lit(page) == ["model tools", "tools"]
    page.keyboard.press("Escape")
    expect(cards(page, "tool").first).to_be_focused()


def test_threads_survive_fork_and_are_deleted(page, view):
    ask(page, "twice")
    before = page.locator(".card").all_text_contents()
    view.restart()
    page.reload()
    expect(page.locator(".card")).to_have_text(before)

    cards(page, "model").first.click()
    button(page, "Fork from here").dblclick()
    wait(page, "paused")
    expect(cards(page, "tool")).to_have_count(0)
    button(page, "Continue").click()
    expect(answer(page)).to_have_text("SLOW | FAST")

    page.locator(".thread", has_text="Fork").hover()
    button(page, "Delete Fork: twice").click()
    button(page, "Really delete Fork: twice").click()
    expect(page.locator(".thread span")).to_have_text(["twice"])
    expect(button(page, "New thread")).to_be_focused()
    page.locator(".thread").click()
    expect(page.locator(".card")).to_have_text(before)


@pytest.mark.parametrize("graph", ["batched", "per_call"])
def test_approve_after_a_restart_then_edit_and_reject(page, view, probe, graph):
    pick(page, graph)
    ask(page, "mail", "waiting")
    view.restart()
    page.reload()
    button(page, "Approve").dblclick()
    expect(answer(page)).to_have_text("sent to ana")
    wait(page, "done")
    assert probe.mail == ["ana"]

    ask(page, "mails", "waiting")
    page.locator(".review", has_text='"ana"').get_by_role("button", name="Edit").click()
    page.get_by_label("Arguments").fill('{"to": ')
    expect(button(page, "Run as edited")).to_be_disabled()
    page.get_by_label("Arguments").fill('{"to": "cy"}')
    button(page, "Run as edited").click()
    second = page.locator(".review", has_text='"bo"')
    second.get_by_label("Note for the model").fill("Not Bo.")
    second.get_by_role("button", name="Reject").click()
    expect(answer(page)).to_contain_text("Not Bo.")
    assert probe.mail == ["ana", "cy"]


def test_any_other_interrupt_gets_a_reply_box(page):
    pick(page, "asks")
    ask(page, "go", "waiting")
    expect(page.locator(".decision")).to_contain_text("a number")
    expect(cards(page, "end")).to_contain_text("a number")
    page.get_by_label("Reply").fill("[1234567890123456789, 1.0]")
    button(page, "Resume").click()
    expect(answer(page)).to_have_text("Got [1234567890123456789, 1.0]")
    expect(cards(page, "resume")).to_contain_text("1234567890123456789")


def test_a_narrow_window_needs_no_sideways_scrolling(page, probe):
    page.set_viewport_size({"width": 360, "height": 700})
    probe.text = "w" * 300
    ask(page, "lookup")
    expect(answer(page)).to_have_text(probe.text)
    for box in page.locator("html, .chat").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    cards(page, "tool").click()
    expect(page.locator(".inspector")).to_be_in_viewport()
    page.keyboard.press("Escape")
    button(page, "Threads").click()
    expect(page.locator(".thread")).to_be_in_viewport()

"""Ways to use and read the page, for the browser tests."""


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(locator)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(page, kind):
    return page.locator(f".turn:last-child .card[data-kind={kind}]")


def answer(page):
    return page.locator(".turn:last-child .answer").last


def wait(page, status):
    expect(page.locator(".turn:last-child")).to_have_attribute("data-status", status)


def ask(page, text, status="done"):
    before = page.locator(".turn").count()
    page.locator("#message").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".turn")).to_have_count(before + 1)
    wait(page, status)


def pick(page, graph):
    page.get_by_label("Graph", exact=True).select_option(graph)
    page.locator(".node").first.wait_for()


def lit(page):
    parts = page.locator(".drawing :is(.node, .edge)[data-lit=active]")
    return sorted(parts.evaluate_all("all => all.map(e => e.dataset.node ?? e.dataset.edge)"))

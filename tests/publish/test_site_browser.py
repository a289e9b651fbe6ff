"""The site, opened from file:// in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from builder import Builder, rows

from registry import Workspace

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium is on the PATH")
PHONE = {"width": 360, "height": 740}
MARKUP = "\"'><img src=x onerror=alert(1)><svg onload=alert(2)>{{7*7}}&amp;"
BROKEN_WORDS = """[...document.querySelectorAll('td .name')].flatMap(name => [...name.childNodes]).flatMap(node =>
    [...node.textContent.matchAll(/[a-z0-9]+/gi)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(String))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """No test may leave a console message, an error, a dialog or a request for anything but a page."""
    page, trouble = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda one: one.is_navigation_request() or trouble.append(one.url))
    yield page
    page.close()
    assert trouble == []


def visit(page, site, name="index.html"):
    page.goto(Path(site.folder, name).as_uri())


def listed(page):
    return page.locator("#versions tbody tr:visible .first > a").all_text_contents()


def labelled(page, badge):
    return page.locator(f"#versions tr:visible:has(.why .badge:text-is('{badge}')) .first > a").all_text_contents()


def boxes(page, selector):
    return page.locator(f".node{selector}:visible .name").all_text_contents()


def in_view(page, selector):
    inner, outer = (page.locator(one).bounding_box() for one in (selector, "#graph"))
    sides = (("x", "width"), ("y", "height"))
    return all(outer[at] <= inner[at] <= outer[at] + outer[size] - inner[size] for at, size in sides)


def overflow(page):
    """Of the page, and of any card, which would otherwise cut its content off unseen."""
    boxes = "[document.documentElement, ...document.querySelectorAll('.card, nav')]"
    return page.evaluate(f"Math.max(...{boxes}.map(box => box.scrollWidth - box.clientWidth))")


def fits_a_phone(page, site, names):
    page.set_viewport_size(PHONE)
    for name in names:
        visit(page, site, name)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert overflow(page) == 0, name


def test_this_repository(page, tmp_path):
    workspace = Workspace(Path(__file__).parents[2])
    site, overview = workspace.site(tmp_path / "site"), workspace.list()
    assert site.problems == ()
    visit(page, site)
    assert listed(page) == [node.name for node in (*overview.corpora, *overview.runs)]
    assert overflow(page) == 0
    page.check("#with-runs")
    assert page.locator(".node:visible").count() == len(overview.corpora) + len(overview.runs)
    page.uncheck("#with-runs")
    assert page.locator(".node:visible").count() == len(overview.corpora)
    version = next(node for node in overview.corpora if node.sha256 and node.links)
    page.fill("#search", version.sha256[:10].upper())
    assert listed(page) == [node.name for node in overview.corpora if node.sha256 == version.sha256]
    for query, source in {"CodeAlpaca 20K": "codealpaca", "source=magicoder": "magicoder"}.items():
        page.fill("#search", query)
        impact = workspace.impact(f"source={source}")
        assert sorted(labelled(page, "holds it")) == sorted([*impact.corpora, *impact.runs])
        assert listed(page) == labelled(page, "holds it") + labelled(page, "unproven")
        assert sorted(labelled(page, "unproven")) == sorted(impact.unknown)
    assert impact.unknown and impact.corpora
    page.fill("#search", "qwen3.6-27b")
    assert {*workspace.impact("source=qwen3.6-27b").runs} < {*labelled(page, "holds it")}
    page.set_viewport_size({"width": 834, "height": 1100})
    page.fill("#search", "")
    assert overflow(page) == 0 and page.evaluate(BROKEN_WORDS) == []
    page.fill("#search", version.sha256)
    page.locator("#versions .first").get_by_role("link", name=version.name, exact=True).click()
    assert version.sha256 in page.inner_text("#identity")
    fits_a_phone(page, site, site.pages[::8])


def test_the_demo(page, tmp_path):
    assert Builder(tmp_path / "outer", git=False).cli("init", tmp_path / "demo", "--demo").code == 0
    site = Workspace(tmp_path / "demo").site(tmp_path / "site")
    visit(page, site)
    assert listed(page) == ["v1", "v2", "v3", "assistant"]
    page.fill("#search", "chat-logs")
    assert labelled(page, "holds it") == ["v2"] == boxes(page, ".match")
    assert boxes(page, ":not(.dim)") == ["v1", "v2"]
    page.select_option("#status", "released")
    assert listed(page) == [] and page.is_visible("#nothing")
    page.fill("#search", "")
    page.select_option("#kind", "corpus")
    assert listed(page) == ["v3"]
    box = page.locator(".node:visible", has_text="v3")
    width = box.bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert box.bounding_box()["width"] > width
    box.click()
    assert page.inner_text("h1") == "v3" and "passed the gate" in page.inner_text("#checks")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.locator("#runs").get_by_role("link", name="assistant").click()
    assert page.inner_text("h1") == "assistant"
    fits_a_phone(page, site, site.pages)


def test_a_hash_is_found_as_which_finds_it(page, ws, tmp_path):
    for number in range(60):
        ws.jsonl(f"shards/{number:02}.jsonl", rows([number]))
    ws.config("corpus", "all", files="shards")
    ws.config("corpus", "last", files="shards/59.jsonl")
    ws.config("corpus", "other", files="shards/00.jsonl")
    digits = [ws.api.stamp(name).sha256 for name in ("other", "all", "last")][-1]
    visit(page, ws.api.site(tmp_path / "site"))
    for query in (digits, f"{digits[:8]}…", f"sha256:{digits[:8].upper()}..."):
        page.fill("#search", query)
        assert listed(page) == [one.name for one in ws.api.which(query).matches] == ["all", "last"]
    page.fill("#search", f"{digits[:63]}{'0' if digits[63] != '0' else '1'}")
    assert listed(page) == []


def test_a_large_graph_opens_at_its_newest_follows_the_keys_and_keeps_its_place(page, ws, tmp_path):
    for number in range(40):
        ws.config("corpus", f"v{number}", **({"parent": f"v{number - 1 - (number % 4 == 0)}"} if number else {}))
    visit(page, ws.api.site(tmp_path / "site"))
    assert boxes(page, ".match") == ["v39"] and in_view(page, ".node.match")
    page.get_by_label("Zoom in").click()
    page.focus("#fit")
    for key, name in (("Tab", "v39"), ("ArrowUp", "v38"), ("Home", "v0"), ("ArrowRight", "v1"), ("ArrowDown", "v2")):
        page.keyboard.press(key)
        assert boxes(page, ":focus") == [name] and in_view(page, ".node:focus")
    page.fill("#search", "v2")
    page.focus(".node[href='corpus-v21.html']")
    place = "[graph.scrollLeft, graph.scrollTop, graph.scrollHeight, byId('search').value]"
    before = page.evaluate(place)
    page.keyboard.press("Enter")
    page.wait_for_url("**/corpus-v21.html")
    page.go_back()
    assert page.evaluate(place) == before and before[1] > 0 and boxes(page, ":focus") == ["v21"]
    page.go_forward()
    page.get_by_role("link", name="Show in the graph").click()
    page.wait_for_url("**/index.html?at=*")
    assert boxes(page, ".match") == ["v21"] and in_view(page, ".node.match")


def test_markup_stays_text(page, ws, tmp_path):
    name, long = "<img src=x onerror=alert(1)>&\"'".replace("=", ""), "W" * 150
    ws.source("books", title=MARKUP, creator=long, url="javascript:alert(1)", notice=MARKUP)
    layout = {"id": "id", "source": "source", "text": "text", "facets": ["topic"]}
    said = {"description": f"</script></title>{MARKUP}", "labels": [MARKUP, long], "params": {MARKUP: long}}
    ws.corpus(name, rows([1, 2], topic=MARKUP[:60]) + rows([3, 4], topic=long[:60]), rows=layout, **said)
    publish = {"title": MARKUP, "url": f"https://example.org/{MARKUP.replace(' ', '')}", "license": MARKUP}
    ws.config("corpus", long, parent=name, limitations={"one": MARKUP}, publish=publish)
    ws.config("corpus", "broken", parent=MARKUP)
    site = ws.api.site(tmp_path / "site")
    assert len(site.pages) == 4
    for one in site.pages:
        visit(page, site, one)
        assert page.locator("img, [onerror], [onload], [href^=javascript]").count() == 0
        assert page.locator("script").count() == (one == "index.html")
        assert MARKUP in page.inner_text("main") and overflow(page) == 0
    visit(page, site)
    assert listed(page) == [name, long]
    page.fill("#search", "books")
    assert MARKUP in page.locator(".why").first.text_content() and page.locator("img").count() == 0
    page.locator(".node").first.click()
    assert page.inner_text("h1") == name and page.title().startswith(name)
    assert MARKUP[:60] in page.inner_text(".facets")
    fits_a_phone(page, site, site.pages)


def test_the_policy_stops_a_script_that_is_not_the_sites_own(browser, ws, tmp_path):
    front = Path(ws.api.site(tmp_path / "site").folder, "index.html")
    front.write_text(front.read_text("utf-8").replace("</main>", "<script>document.title = 'ran'</script>"), "utf-8")
    page = browser.new_page(offline=True)
    page.goto(front.as_uri())
    assert page.title() == "Corpus registry"

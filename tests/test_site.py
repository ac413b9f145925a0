"""The built book in a real browser, with every outside request blocked."""

import os
import shutil
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from book.build import site_config

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
BROWSER = next(
    filter(None, map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "google-chrome"])), None
)
needs_site = pytest.mark.skipif(
    not SITE.exists(), reason="the book is not built: python run.py book"
)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    if not BROWSER:
        pytest.skip("browser tests skipped: no chromium on PATH, and CHROMIUM names none")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--enable-unsafe-swiftshader",
    ]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with sync_playwright() as playwright:
            yield (
                playwright.chromium.launch(executable_path=BROWSER, args=quiet),
                f"http://127.0.0.1:{server.server_port}/",
            )
        server.shutdown()


@pytest.fixture
def visit(site):
    """Open a page at a phone's width. Script errors and failed or outside requests fail the test."""
    browser, address = site
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []

    def block(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(address), block)
    page.on("pageerror", lambda error: "THEBE_JS_URL" in str(error) or problems.append(str(error)))
    page.on("response", lambda response: response.status < 400 or problems.append(response.url))

    def visit(name):
        page.goto(f"{address}{name}.html")
        return page

    yield visit
    page.close()
    assert not problems


@needs_site
@pytest.mark.parametrize("name", PAGES)
def test_every_page_loads_and_fits_a_phone(visit, name):
    page = visit(name)
    expect(page.locator("article h1")).to_have_count(1)
    expect(page.locator("article .math mjx-container")).to_have_count(
        page.locator("article .math").count()
    )
    assert page.locator("mjx-merror, .output.stderr").count() == 0
    assert page.evaluate(
        "[...document.querySelectorAll('article img')].every(i => i.naturalWidth && i.alt)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert " nan" not in page.locator("article").inner_text()


@needs_site
def test_maths_is_typeset_and_the_phone_menu_opens(visit):
    page = visit("book/02_architecture")
    expect(page.locator("article mjx-container").first).to_be_visible()
    page.locator(".primary-toggle:visible").first.click()
    expect(page.get_by_role("link", name="Replication scorecard").first).to_be_in_viewport()


@needs_site
def test_the_surfaces_rotate_and_the_slider_changes_the_curves(visit):
    page = visit("book/06_surfaces")
    expect(page.locator(".gl-container canvas")).to_have_count(3, timeout=60_000)
    scene = page.locator(".js-plotly-plot:has(.gl-container canvas)").first
    scene.scroll_into_view_if_needed()
    eye = "plot => plot._fullLayout.scene._scene.getCamera().eye.x"
    before, box = scene.evaluate(eye), scene.bounding_box()
    page.mouse.move(box["x"] + 150, box["y"] + 200)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 200, steps=4)
    page.mouse.up()
    assert scene.evaluate(eye) != pytest.approx(before, abs=0.05)

    curve = page.locator(".scatterlayer .js-line").last
    drawn = curve.get_attribute("d")
    page.locator(".slider-rail-touch-rect").click(position={"x": 30, "y": 10}, force=True)
    expect(curve).not_to_have_attribute("d", drawn)


@needs_site
def test_the_walker_follows_the_slider_the_pull_and_the_play_button(visit):
    page = visit("book/01_datasets")
    walker = page.locator(".walker")

    def drawings():
        return [svg.inner_html() for svg in walker.locator("svg").all()]

    for act in (
        lambda: walker.locator("input").fill("5"),
        lambda: walker.locator("select").select_option(index=4),
    ):
        before = drawings()
        act()
        assert all(old != new for old, new in zip(before, drawings(), strict=True))
    assert "NaN" not in "".join(drawings())
    walker.locator("button").click()
    expect(walker.locator("input")).not_to_have_value("5")


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.targets, self.ids = [], {""}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.ids.add(found.get("id"))
        self.targets += [found[name] for name in ("href", "src") if found.get(name)]


@needs_site
def test_no_internal_link_is_broken_and_no_local_path_is_published():
    pages = {path: Links(path) for name in PAGES for path in [(SITE / f"{name}.html").resolve()]}
    for path, links in pages.items():
        for target in map(urlsplit, links.targets):
            if not target.scheme:
                file = (path.parent / unquote(target.path)).resolve() if target.path else path
                assert file.exists(), (path.name, target.path)
                assert file not in pages or unquote(target.fragment) in pages[file].ids, (
                    path.name,
                    target,
                )
    for path in [*pages, *(SITE / "_sources").rglob("*.*")]:
        assert str(ROOT) not in path.read_text("utf-8"), path.name


def test_launch_buttons_appear_only_with_an_address(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    committed = site_config()
    assert bool(committed["launch_buttons"]["binderhub_url"]) == bool(
        committed["repository"]["url"]
    )
    monkeypatch.setenv("GITHUB_REPOSITORY", "lab/fork")
    assert site_config()["repository"]["url"].endswith("/lab/fork")
    assert site_config()["launch_buttons"]["binderhub_url"]

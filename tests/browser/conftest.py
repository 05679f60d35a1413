import shutil

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        pytest.skip("browser tests need Chromium on PATH: `apt-get install chromium`, or your system's equivalent")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Opens a page as a person. A script error, a policy violation or a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(person, path="", **options):
        context = chromium.new_context(base_url=person.url, locale="en-GB", timezone_id="Europe/Oslo", **options)
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.add_cookies([{"name": c.name, "value": c.value, "url": person.url} for c in person.http.cookies.jar])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url))
        page.goto(path or "/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []

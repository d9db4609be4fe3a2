"""A real browser for the tests of pages. Import `browser` and `page` where a test needs them."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

WIDTHS = 1024, 1440


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. Playwright holds the thread's event loop, so it must not outlive the module."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("LAB_REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
    no_network = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=no_network)


@pytest.fixture(params=WIDTHS)
def page(browser, request):
    """A fresh tab at each width. A script's error, or a request to another machine, fails the test."""
    faults = []

    def check(sent):
        address = urlsplit(sent.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            faults.append(f"asked for {sent.url}")

    with browser.new_context(viewport={"width": request.param, "height": 900}) as context:
        context.set_default_timeout(120_000)  # for a busy machine
        tab = context.new_page()
        tab.on("request", check)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        yield tab
    assert not faults

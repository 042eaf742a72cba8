"""A real Chromium, and pages that note whatever goes wrong in them."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
needs_chromium = pytest.mark.skipif(
    not CHROMIUM, reason="no chromium is on PATH; install it to run the browser tests"
)
# Left to itself, Chromium calls its makers' hosts.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser,
    ):
        yield browser


@contextmanager
def watched_page(browser, url, expected=None, **options):
    """A page that must end with no console error but `expected`, and no request that left `url`."""
    faults = []

    def check_message(message):
        if message.type in ("error", "warning") and not (expected and expected in message.text):
            faults.append(f"console: {message.text}")

    def check_request(request):
        if not request.url.startswith((f"{url}/", "data:")):
            faults.append(f"outside request: {request.url}")

    with browser.new_context(base_url=url, **options) as context:
        context.on("console", check_message)
        context.on("weberror", lambda failure: faults.append(f"script: {failure.error}"))
        context.on("request", check_request)
        yield context.new_page()
    assert not faults, faults


def downloaded(page, link):
    """The text of the file behind a link."""
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value.path().read_text("utf-8")

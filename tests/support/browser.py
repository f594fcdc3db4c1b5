"""A real Chromium, for tests of pages."""

import shutil
from contextlib import contextmanager

import pytest

OFFLINE_ARGUMENTS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def open_browser_page(**options):
    """Yield a page in a new context, created with `options`. An uncaught script error fails the test."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium, args=OFFLINE_ARGUMENTS) as browser,
    ):
        context = browser.new_context(**options)
        errors = []
        context.on("weberror", lambda error: errors.append(str(error.error)))
        yield context.new_page()
        assert not errors

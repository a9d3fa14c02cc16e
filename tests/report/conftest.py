import json
import shutil
from pathlib import Path

import pytest

# Without these, Chromium tries to reach its maker's servers.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="session")
def devices(browser):
    """By name, a context in which pages can open."""
    clipboard = ["clipboard-read", "clipboard-write"]
    desktop = {"viewport": {"width": 1280, "height": 900}, "permissions": clipboard}
    phone = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
    return {
        "desktop": browser.new_context(offline=True, **desktop),
        "phone": browser.new_context(offline=True, **phone),
    }


@pytest.fixture
def report(cli, devices):
    """Open the report of some folders. It must load nothing, and show no error or dialog."""
    pages, mishaps = [], []

    def show(*folders, device="desktop"):
        done = cli("report", *folders, "-o", "page.html")
        assert done.returncode == 0, done.stderr
        assert Path("page.html").stat().st_size < 10_000_000
        page, address = devices[device].new_page(), Path("page.html").resolve().as_uri()
        pages.append(page)
        page.on("pageerror", lambda error: mishaps.append(error.stack))
        page.on("console", lambda said: said.type != "error" or mishaps.append(said.text))
        page.on("dialog", lambda dialog: mishaps.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url == address or mishaps.append(request.url))
        page.goto(address)
        return page

    yield show
    for page in pages:
        page.close()
    assert mishaps == []


@pytest.fixture
def stored(cli):
    """Run a scenario, given as a dict, into a folder. Gives its summary."""

    def run(scenario, folder, *options):
        Path("s.json").write_text(json.dumps(scenario, indent=1))
        done = cli("run", "s.json", "-o", folder, "--json", *options)
        assert done.returncode < 2, done.stderr
        return json.loads(done.stdout)

    return run

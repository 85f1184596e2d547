"""The report in headless Chromium, with all that it logs and asks for."""

import shutil
from contextlib import contextmanager

VIEWS = ("overview", "episodes", "skills", "incidents", "ratchet", "quality")
_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Without a GPU, WebGL is drawn in software.
_FLAGS = ["--enable-unsafe-swiftshader"]
_PATIENCE = 300_000  # ms
_DRAWN = """() => document.querySelector('nav [aria-current]') && [
    ...document.querySelectorAll('.plot')
].every(plot => !plot.offsetParent || plot.dataset.state == 'drawn')"""


def chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium(), args=_FLAGS)
        try:
            yield launched
        finally:
            launched.close()


class Reader:
    """`faults` are errors, dialogs, and requests for anything but the file itself."""

    def __init__(self, launched, path, width=1360, height=900):
        self.faults, self.address = [], path.as_uri()
        self.page = page = launched.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(_PATIENCE)
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("request", self._asked)

    def open(self):
        """Returns once the first view has been drawn."""
        self.page.goto(self.address)
        self.page.wait_for_function(_DRAWN)

    def follow(self, link):
        """Clicks it, and gives the text of what is then shown."""
        found = self.page.locator(f':is(nav, aside) a[href="#{link}"]')
        found.dispatch_event("click")
        self.page.wait_for_function("link => link.ariaCurrent", arg=found.element_handle())
        self.page.wait_for_function(_DRAWN)
        return self.page.inner_text("main")

    def figures(self):
        """For each chart in the view, its traces."""
        return self.page.locator(".plot:visible").evaluate_all("all => all.map(each => each.data)")

    def _asked(self, request):
        if not request.url.startswith((self.address, "data:", "blob:")):
            self.faults.append(f"asked for {request.url}")

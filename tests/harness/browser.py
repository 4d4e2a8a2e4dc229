"""ComfyUI's real front end in Chromium. Set SHEEN_SCREENSHOTS to a folder to keep pictures of what the tests see."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
SCREENSHOTS = os.environ.get("SHEEN_SCREENSHOTS")
RENDERERS = ["canvas", "vue"]
# The front end asks the model hubs for file sizes; a test talks to its own server alone.
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# With no GPU, emulating one costs more than everything else.
PLAIN_DRAWING = ["--disable-gpu", "--disable-gpu-compositing", "--disable-software-rasterizer"]
SETTINGS = {"Comfy.TutorialCompleted": True, "Comfy.Minimap.Visible": False, "Comfy.Workflow.Persist": False}
HOSTS_OWN = re.compile(
    "Failed to load resource|Content Security Policy|graph accessed before initialization"
    "|core workflow templates|logo index"  # the host's own templates are not installed
)

FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Always into one tab, since every open tab slows the next load. Uncleaned, it would show the last graph's results.
OPEN = """async (workflow) => {
    app.clean();
    await new Promise(requestAnimationFrame);
    await app.loadGraphData(workflow, true, true, app.extensionManager.workflow.activeWorkflow);
    Object.assign(app.canvas.ds, workflow.extra?.ds); // or the tab would keep its own view
    app.canvas.setDirty(true, true);
}"""
SET_VALUES = """(prompt) => {
    for (const [id, { inputs }] of Object.entries(prompt))
        for (const widget of app.graph.getNodeById(id).widgets ?? [])
            if (widget.name in inputs && !Array.isArray(inputs[widget.name])) widget.value = inputs[widget.name];
}"""
RUN = """() => new Promise(async (resolve) => {
    for (const end of ["execution_success", "execution_error"])
        app.api.addEventListener(end, ({ detail }) => resolve(detail.exception_message ?? null), { once: true });
    await app.queuePrompt(0);
    if (Object.keys(app.lastNodeErrors ?? {}).length) resolve(JSON.stringify(app.lastNodeErrors));
})"""


class FrontEnd:
    def __init__(self, page, url):
        self.page, self.url, self.renderer = page, url, None

    def start(self, scripts=True):
        """Load the page afresh, with or without the pack's scripts."""
        if not scripts:
            self.page.route("**/api/extensions", _without_our_scripts)
        self.page.goto(self.url)
        self.page.wait_for_function("window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        self.page.unroute_all()

    def use(self, renderer):
        self.page.evaluate("(on) => app.extensionManager.setting.set('Comfy.VueNodes.Enabled', on)", renderer == "vue")
        self.renderer = renderer

    def settle(self):
        self.page.evaluate(FRAMES)

    def open(self, workflow):
        self.page.evaluate(OPEN, workflow)
        self.settle()

    def set_values(self, prompt):
        self.page.evaluate(SET_VALUES, prompt)

    def run(self):
        """Press Run and wait for the end."""
        failure = self.page.evaluate(RUN)
        assert failure is None, failure
        self.settle()

    def prompt(self):
        return self.page.evaluate("async () => JSON.parse(JSON.stringify((await app.graphToPrompt()).output))")

    def save(self):
        return self.page.evaluate("() => JSON.parse(JSON.stringify(app.graph.serialize()))")

    def errors(self):
        """Every uncaught exception and console error, but those that the bare front end logs too."""
        messages = [item for item in self.page.console_messages() if item.type == "error"]
        logged = [f"{item.text} {item.location['url']}" for item in messages]
        ours = [text for text in logged if "sheen" in text.lower() or not HOSTS_OWN.search(text)]
        return [*self.page.page_errors(), *ours]

    def screenshot(self, name, size=None):
        if SCREENSHOTS:
            if size:
                self.page.set_viewport_size(size)
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(SCREENSHOTS) / f"{name}.{self.renderer}.png")


def _without_our_scripts(route):
    route.fulfill(json=[path for path in route.fetch().json() if "Sheen" not in path])


@contextmanager
def front_end(server, width=800, height=500):
    server.post("/settings", json=SETTINGS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY + PLAIN_DRAWING)
        page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
        opened = FrontEnd(page, server.url)
        opened.start()
        yield opened
        browser.close()

"""The templates in ComfyUI's real front end. Set SHEEN_SCREENSHOTS to a folder to keep a picture of each."""

import itertools
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from shipped import NAMES, read_prompt, read_workflow

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
# The front end asks the model hubs for file sizes; a test talks to its own server alone.
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
HOSTS_OWN = re.compile("Failed to load resource|Content Security Policy|graph accessed before initialization")

OPEN = """async (name) => {
    const response = await fetch(`/api/workflow_templates/ComfyUI-Sheen/${name}.json`);
    await app.loadGraphData(await response.json(), true, true, name);
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""
MISSING = "app.graph.nodes.filter((node) => !(node.type in LiteGraph.registered_node_types)).map((node) => node.type)"
# Left, top, right and bottom of each node with its title bar, as drawn.
BOXES = """() => Object.fromEntries(app.graph.nodes.map((node) => {
    const element = document.querySelector(`.lg-node[data-node-id="${node.id}"]`);
    const [x, y] = [node.pos[0], node.pos[1] - 30];
    const [width, height] = element ? [element.offsetWidth, element.offsetHeight] : [node.size[0], node.size[1] + 30];
    return [`${node.id} ${node.title}`, [x, y, x + width, y + height]];
}))"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium is on PATH")


@pytest.fixture(scope="module")
def page(server):
    server.post("/settings", json={"Comfy.TutorialCompleted": True})
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(server.url)
        page.wait_for_function("window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        yield page
        browser.close()


@pytest.fixture(scope="module", params=["canvas", "vue"])
def renderer(request, page):
    page.evaluate("(on) => app.extensionManager.setting.set('Comfy.VueNodes.Enabled', on)", request.param == "vue")
    return request.param


def our_errors(page):
    """Every uncaught exception and console error, but those that the bare front end logs too."""
    logged = [f"{item.text} {item.location['url']}" for item in page.console_messages() if item.type == "error"]
    return [*page.page_errors(), *(text for text in logged if "sheen" in text.lower() or not HOSTS_OWN.search(text))]


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def inside(box, group):
    x, y, width, height = group["bounding"]
    return x <= box[0] and y <= box[1] and box[2] <= x + width and box[3] <= y + height


def keep_screenshot(page, name, renderer):
    if folder := os.environ.get("SHEEN_SCREENSHOTS"):
        groups = [group["bounding"] for group in read_workflow(name)["groups"]]
        width, height = groups[-1][0] + groups[-1][2], max(group[3] for group in groups)
        page.set_viewport_size({"width": int(0.7 * width) + 200, "height": int(0.7 * height) + 300})
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(folder) / f"{name}.{renderer}.png")


@pytest.mark.parametrize("name", NAMES)
def test_a_template_opens_tidy_and_equals_its_api_twin(page, renderer, name):
    page.evaluate(OPEN, name)
    keep_screenshot(page, name, renderer)
    assert page.evaluate(MISSING) == []
    assert page.evaluate("async () => JSON.parse(JSON.stringify((await app.graphToPrompt()).output))") == read_prompt(
        name
    )
    assert our_errors(page) == []

    boxes, groups = page.evaluate(BOXES), read_workflow(name)["groups"]
    assert page.locator(".lg-node").count() == (len(boxes) if renderer == "vue" else 0)
    assert [(a, b) for a, b in itertools.combinations(boxes, 2) if overlap(boxes[a], boxes[b])] == []
    assert [title for title, box in boxes.items() if not any(inside(box, group) for group in groups)] == []

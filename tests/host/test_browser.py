"""Every template in ComfyUI's real front end, in both node renderers."""

import itertools

import pytest
from harness.browser import CHROMIUM, RENDERERS, SCREENSHOTS, front_end
from playwright.sync_api import expect
from shipped import NAMES, read_prompt, read_workflow, shrink

MISSING = "app.graph.nodes.filter((node) => !(node.type in LiteGraph.registered_node_types)).map((node) => node.type)"
# Left, top, right and bottom of each node with its title bar, as drawn.
BOXES = """() => Object.fromEntries(app.graph.nodes.map((node) => {
    const element = document.querySelector(`.lg-node[data-node-id="${node.id}"]`);
    const [x, y] = [node.pos[0], node.pos[1] - 30];
    const [width, height] = element ? [element.offsetWidth, element.offsetHeight] : [node.size[0], node.size[1] + 30];
    return [`${node.id} ${node.title}`, [x, y, x + width, y + height]];
}))"""
WITHOUT_RESULT = """app.graph.nodes.filter((node) =>
    node.constructor.nodeData?.output_node && !app.nodeOutputs[node.id]
    || node.widgets?.some((widget) => widget.element?.querySelector(".sheen-results > .sheen-hint"))
).map((node) => node.title)"""
SWITCH_VIEW = "app.extensionManager.command.execute('Comfy.ToggleLinear')"
MODEL_LOADERS = {"CheckpointLoaderSimple", "UNETLoader"}
MODEL_FREE = [name for name in NAMES if not MODEL_LOADERS & {item["class_type"] for item in read_prompt(name).values()}]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium is on PATH")


@pytest.fixture(scope="module")
def browser(server):
    with front_end(server) as opened:
        yield opened


@pytest.fixture(scope="module")
def object_info(server):
    return server.get("/object_info").json()


@pytest.fixture(scope="module", params=RENDERERS)
def renderer(request, browser):
    browser.use(request.param)
    return request.param


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def inside(box, group):
    x, y, width, height = group["bounding"]
    return x <= box[0] and y <= box[1] and box[2] <= x + width and box[3] <= y + height


def whole_view(groups):
    bounds = [group["bounding"] for group in groups]
    width, height = bounds[-1][0] + bounds[-1][2], max(box[3] for box in bounds)
    return {"width": int(0.7 * width) + 200, "height": int(0.7 * height) + 200}


def test_the_app_view_names_each_picture_and_shows_the_result(browser, object_info):
    name, page = "embroidery_instant_preview", browser.page
    browser.open(read_workflow(name))
    browser.set_values(shrink(read_prompt(name), object_info))
    page.evaluate(SWITCH_VIEW)
    try:
        expect(page.get_by_test_id("builder-widget-label")).to_have_text(
            ["Embroidery photo", "Logo", "stitch_scale", "fill", "size", "outline"]
        )
        page.keyboard.press("Escape")  # the host's tour
        browser.run()
        expect(page.locator('img[src*="preview_0"]').first).to_be_visible()
    finally:
        page.evaluate(SWITCH_VIEW)


@pytest.mark.parametrize("name", NAMES)
def test_a_template_opens_tidy_equals_its_api_twin_and_runs_if_it_needs_no_model(browser, object_info, renderer, name):
    workflow = read_workflow(name)
    browser.open(workflow)
    assert browser.page.evaluate(MISSING) == []
    assert browser.prompt() == read_prompt(name)
    # Once is enough to run it, and the Vue renderer is the one whose nodes grow with what they show.
    if name in MODEL_FREE and (renderer == "vue" or SCREENSHOTS):
        if not SCREENSHOTS:
            browser.set_values(shrink(read_prompt(name), object_info))
        browser.run()
        assert browser.page.evaluate(WITHOUT_RESULT) == []
    browser.screenshot(name, whole_view(workflow["groups"]))
    assert browser.errors() == []

    boxes = browser.page.evaluate(BOXES)
    assert browser.page.locator(".lg-node").count() == (len(boxes) if renderer == "vue" else 0)
    assert [(a, b) for a, b in itertools.combinations(boxes, 2) if overlap(boxes[a], boxes[b])] == []
    assert [title for title, box in boxes.items() if not any(inside(box, group) for group in workflow["groups"])] == []

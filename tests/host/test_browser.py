"""Every template in ComfyUI's real front end, in both node renderers."""

import itertools
import re
import zipfile
from contextlib import contextmanager

import pytest
from harness.browser import CHROMIUM, RENDERERS, SCREENSHOTS, front_end
from playwright.sync_api import expect
from shipped import MAIN, MODEL_FREE, NAMES, TINY_LOADERS, read_prompt, read_workflow, shrink, titled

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
HAS_VALUE = "(name) => app.graph.nodes.some((node) => node.widgets?.some((item) => `${item.value}`.includes(name)))"
SWITCH_VIEW = "app.extensionManager.command.execute('Comfy.ToggleLinear')"
WATCH_JOB = """(job) => {
    window.said = new Set();
    new MutationObserver(() => said.add(job.textContent)).observe(job, { childList: true, subtree: true });
}"""
# WCAG's ratio for each kind of text in the panel, as it is drawn on the panel's ground.
CONTRASTS = """(panel) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (colour, opacity) => {
        Object.assign(pen, { globalAlpha: opacity, fillStyle: colour }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((value) => (value / 255) ** 2.2);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return ["a", "dt", "dd"].map((kind) => {
        const { color, opacity } = getComputedStyle(panel.querySelector(kind));
        const ratio = luminance(getComputedStyle(panel).backgroundColor, 1) / luminance(color, +opacity);
        return Math.max(ratio, 1 / ratio);
    });
}"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium is on PATH")


@pytest.fixture(scope="module")
def browser(server):
    with front_end(server) as opened:
        yield opened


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


def test_the_five_main_templates_come_first(browser):
    page = browser.page
    page.evaluate("app.extensionManager.command.execute('Comfy.BrowseTemplates')")
    page.get_by_text("ComfyUI-Sheen").first.dispatch_event("click")  # in so small a window its list is folded away
    cards = page.locator('[data-testid^="template-workflow-"]:not([data-testid$="-content"])')
    expect(cards.nth(5)).to_be_attached()
    first = [card.get_attribute("data-testid").removeprefix("template-workflow-") for card in cards.all()[:5]]
    page.keyboard.press("Escape")
    assert first == [
        "embroidery_instant_preview",
        "logo_to_machine_files",
        "embroidery_train_and_apply",
        "instant_paint",
        "painting_from_sketch",
    ]


def test_the_app_view_names_each_picture_and_shows_the_result(browser, object_info):
    with in_app_view(browser, object_info, "embroidery_instant_preview") as job:
        expect(browser.page.get_by_test_id("builder-widget-label")).to_have_text(
            ["Embroidery photo", "Logo", "stitch_scale", "fill", "size", "outline"]
        )
        browser.run()
        expect(browser.page.locator('img[src*="preview_0"]').first).to_be_visible()
        expect(job).to_contain_text("outline")


@contextmanager
def in_app_view(browser, object_info, name):
    workflow = read_workflow(name)
    for loader in (item for item in workflow["nodes"] if item["type"] in TINY_LOADERS):
        loader |= {"type": TINY_LOADERS[loader["type"]], "widgets_values": [], "properties": {}}
    browser.open(workflow)
    browser.set_values(shrink(read_prompt(name), object_info))
    browser.page.evaluate(SWITCH_VIEW)
    try:
        expect(browser.page.get_by_test_id("linear-widgets")).to_be_visible()
        browser.page.keyboard.press("Escape")  # the host's tour
        yield browser.page.locator(".sheen-job")
        browser.screenshot(f"{name}.app", {"width": 1400, "height": 1000})
    finally:
        browser.page.evaluate(SWITCH_VIEW)


def upload(browser, job, label, name, content):
    with browser.page.expect_file_chooser() as chooser:
        job.get_by_role("button", name=label).click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": content}])
    browser.page.wait_for_function(HAS_VALUE, arg=name)


def downloaded(browser, job):
    with browser.page.expect_download() as download:
        job.get_by_role("link").first.click()
    return zipfile.ZipFile(download.value.path())


def test_the_app_view_takes_a_logo_and_a_chart_to_a_price_and_a_zip_or_says_why_not(browser, object_info):
    name = "logo_to_machine_files"
    with in_app_view(browser, object_info, name) as job:
        upload(
            browser,
            job,
            "Upload SVG",
            "app.svg",
            b'<svg viewBox="0 0 9 9"><circle cx="4" cy="4" r="4" fill="red"/></svg>',
        )
        upload(browser, job, "Upload a thread chart", "app.csv", b"code,name,hex\n1747,Poppy,#e00\n1800,Black,#000")
        browser.run()
        expect(job).to_contain_text(re.compile(r"\$\d+\.\d\d a piece.*size\d+\.\d × .*Sewable at"))
        files = downloaded(browser, job)
        assert b"1747,Poppy" in files.read(next(item for item in files.namelist() if item.endswith(".csv")))
        browser.screenshot("job.app", {"width": 1400, "height": 1000})
        browser.set_values({titled(read_prompt(name), "Stitch Plan"): {"inputs": {"hoop": "20x20"}}})
        with pytest.raises(AssertionError):
            browser.run()
        expect(job.locator(".sheen-failure")).to_contain_text("A width of 20 mm fits")
        expect(job.get_by_role("link")).to_have_count(0)
    browser.page.keyboard.press("Escape")


def test_the_app_view_opens_a_machine_file_and_is_readable_in_both_themes(browser, object_info, server):
    with in_app_view(browser, object_info, "open_machine_file") as job:
        upload(
            browser,
            job,
            "Upload a machine file",
            "app.pes",
            (server.base / "input/sheen_sample_badge.pes").read_bytes(),
        )
        browser.run()
        assert {name[-4:] for name in downloaded(browser, job).namelist()} >= {".dst", ".jef", ".pdf"}
        panel, grounds = job.locator(".sheen-results"), set()
        for theme in ("light", "dark"):
            browser.page.evaluate("(name) => app.extensionManager.setting.set('Comfy.ColorPalette', name)", theme)
            browser.settle()
            browser.screenshot(f"{theme}.app")
            grounds.add(panel.evaluate("(panel) => getComputedStyle(panel).backgroundColor"))
            assert min(panel.evaluate(CONTRASTS)) >= 4.5, theme
        assert len(grounds) == 2


def test_the_app_view_adds_to_a_catalogue(browser, object_info, server):
    logo = (server.base / "input/sheen_sample_logo.png").read_bytes()
    with in_app_view(browser, object_info, "catalogue") as job:
        for name in ("first.png", "second.png"):
            upload(browser, job, "Upload logos", name, logo)
        assert (
            browser.prompt()[titled(read_prompt("catalogue"), "Catalogue Pairs")]["inputs"]["designs"]
            == "first.png\nsecond.png"
        )
        browser.run()
        expect(browser.page.locator('img[src*="catalogue_0"]').first).to_be_visible()


def test_the_app_view_trains_with_its_step_and_time_left_and_gives_the_lora(browser, object_info):
    with in_app_view(browser, object_info, MAIN) as job:
        job.evaluate(WATCH_JOB)
        browser.run()
        assert any(
            re.search(r"Stage 1: step \d of 2, \d+:\d\d left", text) for text in browser.page.evaluate("[...said]")
        )
        expect(job.get_by_role("link").first).to_contain_text(".safetensors")
        expect(browser.page.locator('img[src*="type=output"]').first).to_be_visible()


def test_the_app_view_paints(browser, object_info):
    with in_app_view(browser, object_info, "instant_paint"):
        browser.run()
        expect(browser.page.locator('img[src*="instant_paint_0"]').first).to_be_visible()


def test_a_large_template_opens_at_a_readable_size(browser):
    script = "(workflow) => app.loadGraphData(workflow, true, true, 'large', { openSource: 'template' })"
    browser.page.evaluate(script, read_workflow("logo_to_machine_files"))
    browser.page.wait_for_function("app.canvas.ds.scale === 0.7")
    assert "sheen_view" not in browser.save()["extra"]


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

"""The panels that web/ adds to nodes, used with mouse and keyboard in both node renderers."""

import importlib
import json
import random
import re
from pathlib import Path

import pytest
from harness.browser import CHROMIUM, RENDERERS, front_end
from harness.client import node
from harness.loras import random_lora, unet_shapes
from playwright.sync_api import expect
from safetensors.torch import load_file, save_file
from sheen.sdxl.blocks import ALL_BLOCKS, parse_blocks
from sheen.support.errors import SheenError

RELEASED = sorted((Path(__file__).parent / "released").glob("*.json"))
LORA = "panels.safetensors"
MODELS = {"model": ["1", 0], "clip": ["1", 1], "vae": ["1", 2]}
PICTURES = {
    "1": node("TinyCheckpoint"),
    "2": node("LoadImage", image="sheen_sample_embroidery.jpg"),
    "3": node("LoadImage", image="sheen_sample_flat.png"),
}
MARKUP = '<img src=x onerror="window.injected=1"><b>fox</b>'

# The nodes from 10 up stand in a row in view, and the others out of it.
BUILD = """(prompt) => {
    app.clean();
    for (const [id, { class_type }] of Object.entries(prompt)) {
        const node = Object.assign(LiteGraph.createNode(class_type), { id });
        node.pos = id < 10 ? [-900, 0] : [90 + 370 * (id - 10), 150];
        app.graph.add(node);
        node.setSize([340, node.computeSize()[1]]);
    }
    for (const [id, { inputs }] of Object.entries(prompt))
        for (const [name, link] of Object.entries(inputs))
            if (Array.isArray(link)) app.graph.getNodeById(link[0]).connect(link[1], app.graph.getNodeById(id), name);
    Object.assign(app.canvas.ds, { scale: 1, offset: [0, 0] });
}"""
TYPE = """([id, name, text]) => {
    const node = app.graph.getNodeById(id);
    node.widgets.find((widget) => widget.name === name).setValue(text, { node, canvas: app.canvas });
}"""
READ_AND_REWRITE = """async (texts) => {
    const { parseBlocks, formatBlocks, problemOf } = await import("/extensions/ComfyUI-Sheen/js/blocks.js");
    return texts.map(parseBlocks).map((choice) => (problemOf(choice) ? null : [choice, formatBlocks(choice)]));
}"""
RECORD_CURVES = """() => {
    [window.seen, window.told] = [new Set(), new Set()];
    import("/extensions/ComfyUI-Sheen/js/runs.js").then(({ changes, stateOf }) =>
        changes.addEventListener("change", () => told.add(stateOf().progress ?? "")));
    app.api.addEventListener("sheen.curve", () => seen.add(document.querySelector(".sheen-curve").textContent));
}"""
# The host's messages wait until a copy of the workflow is open in another tab.
RUN_AND_SWITCH_TAB = """async () => {
    const [held, dispatch] = [[], app.api.dispatchCustomEvent];
    window.first = app.extensionManager.workflow.activeWorkflow;
    const ended = new Promise((done) => {
        app.api.dispatchCustomEvent = (...event) => {
            if (!/^execut/.test(event[0])) return dispatch.apply(app.api, event);
            held.push(event);
            if (event[0] === "execution_success") done();
        };
    });
    await app.queuePrompt(0);
    await ended;
    await app.loadGraphData({ ...app.graph.serialize(), id: crypto.randomUUID() }, true, true, `other ${Date.now()}`);
    delete app.api.dispatchCustomEvent;
    for (const event of held) app.api.dispatchCustomEvent(...event);
}"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium is on PATH")


@pytest.fixture(scope="module")
def opened(server, comfy):
    model = importlib.import_module("harness.tiny_models").model()
    save_file(random_lora(unet_shapes(model, "attn")), server.base / "models" / "loras" / LORA)
    with front_end(server, 1200, 1250) as opened:
        yield opened


@pytest.fixture(params=RENDERERS)
def browser(request, opened):
    opened.use(request.param)
    yield opened
    assert opened.errors() == []


def build(browser, prompt):
    browser.page.evaluate(BUILD, prompt)
    browser.set_values(prompt)
    browser.open(browser.save())


def value(browser, name):
    return browser.prompt()["10"]["inputs"][name]


def type_text(browser, name, text):
    if browser.renderer == "vue":
        browser.page.locator('.lg-node[data-node-id="10"]').get_by_label(name, exact=True).fill(text)
    else:
        browser.page.evaluate(TYPE, ["10", name, text])


def expect_pressed(buttons, numbers):
    for number in numbers:
        expect(buttons.nth(number - 1)).to_have_attribute("aria-pressed", "true")
    expect(buttons.and_(buttons.page.locator('[aria-pressed="true"]'))).to_have_count(len(numbers))


def last_outputs(server):
    return list(server.history().values())[-1]["outputs"]


def test_toggles_and_the_blocks_text_follow_each_other(browser, server):
    build(browser, {"1": PICTURES["1"], "10": loader(), "9": node("PreviewAny", source=["10", 1])})
    switches, weights = (browser.page.locator(f".sheen-toggles > {tag}") for tag in ("button", "input"))
    switches.nth(0).click()
    weights.nth(6).clear()
    weights.nth(6).press_sequentially("0,5")
    assert value(browser, "blocks") == "1,2,3,7:0.5,8"
    browser.run()
    assert json.loads(last_outputs(server)["9"]["text"][0])["weights"]["OUT01"] == 0.5
    expect(browser.page.locator(".sheen-results dl")).to_contain_text("OUT01 0.5")
    browser.screenshot("toggles")

    type_text(browser, "blocks", "all, OUT00-OUT05:0")
    expect_pressed(switches, [1, 2, 3, 4, 5])
    switches.nth(4).click()
    assert parse_blocks(value(browser, "blocks")) == parse_blocks("all,5-11:0")
    browser.page.evaluate("app.extensionManager.command.execute('Comfy.Undo')")
    expect_pressed(switches, [1, 2, 3, 4, 5])
    expect(browser.page.locator(".sheen-results dl")).to_be_visible()
    switches.nth(10).click()
    assert list(parse_blocks(value(browser, "blocks")).blocks) == [1, 2, 3, 4, 5, 11]


def test_auto_shows_the_files_own_blocks_before_a_run(browser, server, opened):
    folder = server.base / "models" / "loras"
    save_file(load_file(folder / LORA), folder / "own.safetensors", {"sheen.style_blocks": "1,5,10"})
    build(browser, {"1": PICTURES["1"], "10": node("SheenLoadLoRA", model=["1", 0], lora_name="own.safetensors")})
    expect_pressed(browser.page.locator(".sheen-toggles > button"), [1, 5, 10])
    browser.page.evaluate(TYPE, ["10", "lora_name", LORA])
    expect_pressed(browser.page.locator(".sheen-toggles > button"), [2, 3, 7, 8])
    assert server.get("/sheen/auto_blocks?lora_name=../../x").json() is None


def test_a_result_reaches_only_the_tab_that_asked_and_goes_stale_with_an_edit(browser):
    page, results = browser.page, browser.page.locator(".sheen-results:visible")
    build(
        browser,
        {"10": node("SheenGlossPrompt", subject=f"{browser.renderer} fox"), "9": node("PreviewAny", source=["10", 0])},
    )
    page.evaluate(RUN_AND_SWITCH_TAB)
    expect(results).to_have_text("Results appear here after a run.")
    page.evaluate("async () => app.loadGraphData(first.activeState, true, true, first)")
    expect(results).to_contain_text("fox")
    expect(results).not_to_have_class(re.compile("stale"))
    page.evaluate(TYPE, ["10", "subject", "panda"])
    page.evaluate("app.canvas.emitBeforeChange(), app.canvas.emitAfterChange()")
    expect(results).to_have_class(re.compile("stale"))


def loader(**inputs):
    return node("SheenLoadLoRA", model=["1", 0], lora_name=LORA, **inputs)


def test_a_click_on_the_heatmap_drives_the_output_and_survives_a_reload(browser, server):
    similarity = node("SheenBlockSimilarity", **MODELS, styled=["2", 0], plain=["3", 0], steps=10, resolution=64)
    shown = {"11": loader(blocks=["10", 1]), "9": node("PreviewAny", source=["11", 1])}
    build(browser, PICTURES | {"10": similarity} | shown)
    browser.run()
    suggested = json.loads(last_outputs(server)["9"]["text"][0])["blocks"]
    rows = browser.page.locator(".sheen-heatmap > button")
    expect_pressed(rows, suggested)
    expect(browser.page.locator(".sheen-toggles > button").first).to_be_disabled()

    extra = min(set(ALL_BLOCKS) - set(suggested))
    rows.nth(suggested[0] - 1).click()
    rows.nth(extra - 1).click()
    chosen, saved = sorted([*suggested[1:], extra]), browser.save()
    browser.open(saved)
    expect_pressed(rows, chosen)
    expect(rows.locator("i[title]")).to_have_count(110)
    browser.run()
    assert json.loads(last_outputs(server)["9"]["text"][0])["blocks"] == chosen
    browser.screenshot("heatmap")


def test_the_loss_curve_grows_while_training_and_the_lora_downloads(browser, server):
    settings = {"stage1_steps": 4, "stage2_steps": 2, "resolution": 64, "rank": 1, "description": browser.renderer}
    quick = {"candidates": 2, "sampling_steps": 2, "inversion_steps": 10}
    trainer = node("SheenTrainEmoLoRA", **MODELS, reference=["2", 0], design=["3", 0], **settings, **quick)
    build(browser, PICTURES | {"10": trainer})
    browser.page.evaluate(RECORD_CURVES)
    browser.run()
    assert any(re.search(r"\d:\d\d left", text) for text in browser.page.evaluate("[...told]"))
    assert any("Stage 1" in text and "Stage 2" not in text for text in browser.page.evaluate("[...seen]"))
    expect(browser.page.locator(".sheen-curve polyline")).to_have_count(2 + 3)
    browser.screenshot("training")
    with browser.page.expect_download() as download:
        browser.page.locator(".sheen-results a").first.click()
    entry = last_outputs(server)["10"]["files"][0]
    assert download.value.suggested_filename == entry["filename"]
    assert download.value.path().read_bytes() == server.view(entry)


def test_prompts_and_scores_show_on_their_nodes_as_text(browser, server):
    shown = {
        "10": node("SheenGlossPrompt", subject=MARKUP),
        "11": node("SheenHFRD", image=["3", 0], reference=["2", 0]),
        "9": node("PreviewAny", source=["10", 0]),
    }
    build(browser, PICTURES | shown)
    browser.run()
    results, outputs = browser.page.locator(".sheen-results"), last_outputs(server)
    assert MARKUP in outputs["9"]["text"][0]
    expect(results.locator("p")).to_have_text(outputs["9"]["text"])
    expect(results.locator("img, b")).to_have_count(0)
    assert float(results.locator("strong").inner_text()) == pytest.approx(outputs["11"]["score"][0], abs=0.01)
    browser.screenshot("results")


def upload(browser, label, *files):
    with browser.page.expect_file_chooser() as chooser:
        browser.page.get_by_role("button", name=label).click()
    with browser.page.expect_response("**/upload/image"):
        chooser.value.set_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files])


def expect_value(browser, name, text):
    script = "([name, text]) => app.graph.getNodeById(10).widgets.find((item) => item.name === name).value === text"
    browser.page.wait_for_function(script, arg=[name, text])
    assert value(browser, name) == text


def test_an_uploaded_machine_file_is_drawn_and_replaces_no_other(browser, server):
    name = f"Müller {browser.renderer}.PES"
    (server.base / "input" / name).write_bytes(b"an earlier customer's")
    build(browser, {"10": node("SheenLoadMachineFile"), "9": node("PreviewAny", source=["10", 3])})
    upload(browser, "Upload a machine file", (name, (server.base / "input" / "sheen_sample_badge.pes").read_bytes()))
    expect_value(browser, "file", name.replace(".", " (1)."))
    browser.run()
    assert json.loads(last_outputs(server)["9"]["text"][0])[0]["width_mm"] == pytest.approx(100, abs=1)
    assert (server.base / "input" / name).read_bytes() == b"an earlier customer's"


@pytest.mark.parametrize(
    ("kind", "label", "files", "name", "text", "folder"),
    [
        ("SheenCataloguePairs", "Upload logos", ["one.png", "two.jpg"], "designs", "one.png\ntwo.jpg", ""),
        ("SheenLoadArtwork", "Upload SVG, PDF, AI or HEIC", ["uploaded.pdf"], "file", "uploaded.pdf", ""),
        ("SheenInstantPaintMesh", "Upload a mesh", ["uploaded.obj"], "mesh", "uploaded.obj", ""),
        ("SheenDataset", "Add meshes", ["added.stl"], "mesh_folder", "uploaded", "uploaded"),
    ],
)
def test_uploads_fill_lists_menus_and_folders(browser, server, kind, label, files, name, text, folder):
    build(browser, {"10": node(kind, **({name: folder} if folder else {}))})
    upload(browser, label, *[(file, b"content") for file in files])
    expect_value(browser, name, text)
    assert all((server.base / "input" / folder / file).read_bytes() == b"content" for file in files)


def random_blocks(source):
    targets = ["all", "1", "5", "11", "12", "in04", "M00", "mid", "OUT05", "2-4", "IN05 - out01", "8-6", "1-2-3", "x"]
    weights = ["", "", "", "", ":0", ":0.5", " : -1.25", ":.5", ":1e-1", ":", ":nan", ":1:1", ":1e999"]
    if source.random() < 0.2:
        return ",".join(source.choices(source.choice(["12", ["0", "1", "0.5"]]), k=source.choice([3, 11, 12, 17])))
    items = [source.choice(targets) + source.choice(weights) for _ in range(source.randrange(4))]
    return source.choice([",", " ", "; "]).join(items)


def test_the_panels_read_and_write_blocks_as_the_nodes_do(opened):
    source = random.Random(0)
    texts = [random_blocks(source) for _ in range(1000)]
    for text, answer in zip(texts, opened.page.evaluate(READ_AND_REWRITE, texts), strict=True):
        if answer is None:
            with pytest.raises(SheenError):
                parse_blocks(text)
        else:
            expected = parse_blocks(text)
            weights = [expected.blocks.get(number, 0) for number in ALL_BLOCKS]
            assert answer[0] == {"weights": weights, "other": expected.other_layers, "text": expected.text_encoder}
            assert parse_blocks(answer[1]) == expected


def reopened(browser, path):
    """Checks a released workflow, and returns the values by position that this version saves for it."""
    released = json.loads(path.read_text(encoding="utf-8"))
    browser.open(released["workflow"])
    prompt = browser.prompt()
    for key, entry in released["prompt"].items():
        assert entry["inputs"].items() <= prompt[key]["inputs"].items(), entry["class_type"]
    saved = browser.save()["nodes"]
    for then, now in zip(released["workflow"]["nodes"], saved, strict=True):
        for side in ("inputs", "outputs"):
            names = [[slot["name"] for slot in item[side] if "widget" not in slot] for item in (then, now)]
            assert names[1][: len(names[0])] == names[0], then["type"]
    return prompt, [item.get("widgets_values") or [] for item in saved]


def test_a_released_workflow_keeps_its_values_with_and_without_our_scripts(opened):
    assert RELEASED
    seen = []
    for scripts in (True, False):
        if not scripts:
            opened.start(scripts=False)
        for renderer in RENDERERS:
            opened.use(renderer)
            seen.append([reopened(opened, path) for path in RELEASED])
        assert bool(opened.page.locator(".sheen-panel").count()) == scripts
    assert seen[1:] == seen[:1] * 3
    similarity = node("SheenBlockSimilarity", **MODELS, styled=["2", 0], plain=["3", 0], steps=10, resolution=64)
    build(opened, PICTURES | {"10": similarity})
    type_text(opened, "choice", "1,9")
    opened.run()
    assert opened.page.evaluate("app.nodeOutputs[10].text") == ["1,9"]
    assert opened.errors() == []

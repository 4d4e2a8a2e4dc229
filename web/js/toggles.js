// A switch and a weight for each block. The `blocks` text stays the only place where the choice is kept.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { AUTO, NAMES, choiceOf, isAuto, parseBlocks, problemOf, toggled, withWeight } from "./blocks.js";
import { addPanel, after, button, element, hint, textInput } from "./panel.js";

const USUAL_BLOCKS = [2, 3, 7, 8];

export function addToggles(node) {
  let found = null; // what auto chooses
  const blocks = textInput(node, "blocks", draw);
  const read = () => (isAuto(blocks.read()) ? choiceOf(found ?? USUAL_BLOCKS) : parseBlocks(blocks.read()));
  const current = () => read() ?? choiceOf([]);

  const switches = NAMES.map((name, index) =>
    button(`${index + 1}`, `Block ${index + 1}, ${name}`, () => blocks.write(toggled(current(), index))),
  );
  const weights = NAMES.map((name, index) =>
    element("input", {
      inputMode: "decimal",
      title: `Weight of block ${index + 1}, ${name}`,
      // On each key, since Ctrl+Enter and Ctrl+S act before the field is left.
      oninput({ target }) {
        const weight = Number(target.value.replace(",", "."));
        if (target.value.trim() && Number.isFinite(weight)) blocks.write(withWeight(current(), index, weight));
      },
      onblur: () => setTimeout(draw),
    }),
  );
  const presets = [
    button(AUTO, "Let the LoRA decide", () => blocks.write(AUTO)),
    button("all", "Every layer of the LoRA", () => blocks.write("all")),
  ];
  const status = hint("");

  function describe() {
    if (blocks.isWired()) return "Set by the wire.";
    if (isAuto(blocks.read())) return found ? "As the LoRA chooses." : "The LoRA decides. Usually these.";
    return problemOf(read());
  }

  function draw() {
    const wired = blocks.isWired();
    current().weights.forEach((weight, index) => {
      switches[index].ariaPressed = String(!wired && weight !== 0);
      if (weights[index] !== document.activeElement) weights[index].value = wired || !weight ? "" : weight;
    });
    for (const control of [...switches, ...weights, ...presets]) control.disabled = wired;
    panel.classList.toggle("sheen-auto", isAuto(blocks.read()));
    status.textContent = status.title = describe();
  }

  function show({ text }) {
    const report = JSON.parse(text?.[0] ?? "{}");
    if (!file && report.chosen_by?.startsWith(AUTO)) found = report.blocks;
    draw();
  }

  async function ask() {
    const name = file.value;
    found = null;
    draw();
    const answer = await api.fetchApi(`/sheen/auto_blocks?${new URLSearchParams({ lora_name: name })}`);
    const chosen = answer.ok ? await answer.json() : null;
    if (name === file.value) found = chosen;
    draw();
  }

  const panel = addPanel(node, "toggles", { height: 66, show });
  panel.append(...switches, ...weights, element("footer", {}, ...presets, status));
  const file = node.widgets.find((widget) => widget.name === "lora_name");
  if (file) {
    after(file, "callback", ask);
    after(node, "onConfigure", ask);
    after(node, "onAdded", () => app.configuringGraph || ask());
  }
  draw();
}

// Block Similarity's matrix. A click on a row edits the node's `choice` text.
import { AUTO, NAMES, choiceOf, isAuto, parseBlocks, problemOf, toggled } from "./blocks.js";
import { addPanel, button, element, hint, textInput } from "./panel.js";

// The last matrix is saved with the workflow, so that blocks can be chosen before running again.
const SAVED = "sheen_heatmap";
const SECTIONS = 10;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const isRow = (row) => Array.isArray(row) && row.length > 0 && row.every(Number.isFinite);
const isHeatmap = (saved) =>
  Array.isArray(saved?.suggested) && Array.isArray(saved.matrix) && NAMES.every((_, row) => isRow(saved.matrix[row]));

/** Navy through teal to pale yellow, like the heatmap picture. */
function colour(share) {
  const [from, to, part] = share < 0.5 ? ["#081d58", "#41b6c4", share] : ["#41b6c4", "#ffffd9", share - 0.5];
  return `color-mix(in oklab, ${from}, ${to} ${(200 * part).toFixed(0)}%)`;
}

function cellsOf(matrix, index) {
  if (!matrix) return Array.from({ length: SECTIONS }, () => element("i"));
  const [low, high] = [Math.min(...matrix.flat()), Math.max(...matrix.flat())];
  return matrix[index].map((value, section) => {
    const style = `background: ${colour((value - low) / (high - low || 1))}`;
    return element("i", { style, title: `Section ${section}: similarity ${value.toFixed(3)}` });
  });
}

export function addHeatmap(node) {
  const text = textInput(node, "choice", draw);
  const saved = () => (isHeatmap(node.properties[SAVED]) ? node.properties[SAVED] : null);
  const read = () => (isAuto(text.read()) ? choiceOf(saved()?.suggested ?? []) : parseBlocks(text.read()));
  const current = () => read() ?? choiceOf([]);

  const rows = NAMES.map((_, index) => button("", "", () => text.write(toggled(current(), index))));
  const reset = button(AUTO, "Choose the least similar blocks", () => text.write(AUTO));
  const status = hint("");

  function describe() {
    if (text.isWired()) return "Set by the wire.";
    const problem = isAuto(text.read()) ? "" : problemOf(read());
    return problem || (saved() ? "Dark rows hold the style. Click to choose." : "Run to fill the heatmap.");
  }

  function draw() {
    const matrix = saved()?.matrix;
    rows.forEach((row, index) => {
      const [name, average] = [`${index + 1} ${NAMES[index]}`, matrix ? mean(matrix[index]).toFixed(2) : ""];
      row.replaceChildren(element("b", {}, name), ...cellsOf(matrix, index), element("span", { title: "Mean" }, average));
      row.ariaPressed = String(!text.isWired() && current().weights[index] !== 0);
    });
    for (const control of [...rows, reset]) control.disabled = text.isWired();
    status.textContent = status.title = describe();
  }

  function show({ heatmap }) {
    if (heatmap) node.properties[SAVED] = JSON.parse(JSON.stringify(heatmap.at(-1)));
    draw();
  }

  addPanel(node, "heatmap", { height: 250, grows: true, show }).append(...rows, element("footer", {}, reset, status));
  draw();
}

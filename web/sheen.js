// Sheen's panels on nodes. They only show results and edit the nodes' own text inputs, so every node works without them.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { addCurve } from "./js/curve.js";
import { addHeatmap } from "./js/heatmap.js";
import { element, panelsOf } from "./js/panel.js";
import { addResults } from "./js/results.js";
import { addToggles } from "./js/toggles.js";
import { addUploads } from "./js/upload.js";

// tools/templates/layout.py leaves room for these.
const PANELS = {
  SheenBlockSimilarity: [addHeatmap],
  SheenLoadLoRA: [addToggles, addResults],
  SheenApplyLoRA: [addToggles, addResults],
  SheenSaveLoRA: [addToggles, addResults],
  SheenTrainEmoLoRA: [addCurve, addResults],
  SheenTrainStage1: [addCurve, addResults],
  SheenTrainStage2: [addCurve, addResults],
};

function panelsFor({ name, output_node, has_intermediate_output }) {
  if (!name?.startsWith("Sheen")) return [];
  return [addUploads, ...(PANELS[name] ?? (output_node || has_intermediate_output ? [addResults] : []))];
}

/** While running, a node inside subgraphs is named by the ids that lead to it, as 7:3. */
function runningNode(path) {
  const [first, ...inner] = String(path).split(":");
  return inner.reduce((node, id) => node?.subgraph?.getNodeById(id), app.rootGraph.getNodeById(first));
}

/** Stored outputs name it by its subgraph's id and its own. */
function storedNode(locator) {
  const [id, subgraph] = locator.split(":").reverse();
  return (subgraph ? app.rootGraph.subgraphs.get(subgraph) : app.rootGraph)?.getNodeById(id);
}

function tell(node, event, detail) {
  for (const panel of panelsOf(node)) panel[event]?.(detail);
}

app.registerExtension({
  name: "Sheen.Panels",
  init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("sheen.css", import.meta.url) }));
    api.addEventListener("executed", ({ detail }) => {
      if (detail.output) tell(runningNode(detail.display_node ?? detail.node), "show", detail.output);
    });
    api.addEventListener("sheen.curve", ({ detail }) => tell(runningNode(detail.node), "advance", detail.curve));
  },
  nodeCreated(node) {
    for (const add of panelsFor(node.constructor.nodeData ?? {})) add(node);
  },
  // After an undo, a change of tab, or opening a job from the history.
  onNodeOutputsUpdated(outputs) {
    for (const [locator, output] of Object.entries(outputs)) {
      if (output) tell(storedNode(locator), "show", output);
    }
  },
});

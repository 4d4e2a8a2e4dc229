// Sheen's panels on nodes. They only show results and edit the nodes' own text inputs, so every node works without them.
import { app } from "../../scripts/app.js";
import { addToAppView, drawJob } from "./js/app_view.js";
import { addCurve } from "./js/curve.js";
import { addHeatmap } from "./js/heatmap.js";
import { element } from "./js/panel.js";
import { addResults } from "./js/results.js";
import { afterOpening, followRuns, showStored } from "./js/runs.js";
import { orderTemplates } from "./js/templates.js";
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

const READABLE = 0.6; // the host draws no text on nodes below about this zoom

/** The host fits a whole template into the window, however small that makes it. */
function showStartOfTemplate() {
  const view = app.rootGraph.extra?.sheen_view;
  if (!view) return;
  delete app.rootGraph.extra.sheen_view;
  requestAnimationFrame(() => {
    if (app.canvas.ds.scale >= READABLE) return;
    Object.assign(app.canvas.ds, view);
    app.canvas.setDirty(true, true);
  });
}

app.registerExtension({
  name: "Sheen.Panels",
  init() {
    document.head.append(element("link", { rel: "stylesheet", href: new URL("sheen.css", import.meta.url) }));
    followRuns();
    orderTemplates();
    addToAppView();
  },
  nodeCreated(node) {
    for (const add of panelsFor(node.constructor.nodeData ?? {})) add(node);
  },
  afterConfigureGraph() {
    showStartOfTemplate();
    afterOpening();
    drawJob();
  },
  onNodeOutputsUpdated: showStored,
});

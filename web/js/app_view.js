// The host's app view shows only plain inputs and pictures. This adds the rest of a job to its form.
import { app } from "../../../scripts/app.js";
import { element } from "./panel.js";
import { resultParts } from "./results.js";
import { changes, runningNode, stateOf } from "./runs.js";
import { uploadButtons } from "./upload.js";

const FORM = '[data-testid="linear-widgets"]';

const uploads = element("div", { className: "sheen-upload" });
const results = element("div", { className: "sheen-results", role: "status" });
const job = element("section", { className: "sheen-panel sheen-job" }, uploads, results);

/** The nodes whose settings or results the workflow's author put in the form. */
function nodesInForm() {
  const { inputs = [], outputs = [] } = app.rootGraph.extra?.linearData ?? {};
  const ids = new Set([...inputs.map(([id]) => String(id).split(":").at(-2) ?? String(id)), ...outputs.map(String)]);
  return app.rootGraph.nodes.filter((node) => ids.has(String(node.id)) && node.type.startsWith("Sheen"));
}

function drawResults() {
  const { results: found, failure, progress } = stateOf();
  const current = [...found].filter(([, result]) => !result.isStale);
  const withFiles = ([, { output }]) => !output.files;
  const parts = current.sort((a, b) => withFiles(a) - withFiles(b)).flatMap(([path, { output }]) => {
    const shown = resultParts(output, true);
    return shown.length ? [element("h3", {}, runningNode(path)?.title ?? ""), ...shown] : [];
  });
  const news = [failure && element("p", { className: "sheen-failure" }, failure), progress && element("p", {}, progress)];
  const earlier = current.length < found.size && !failure && !progress && element("p", {}, "Press Run for the new results.");
  results.replaceChildren(...[...news, earlier].filter(Boolean), ...parts);
}

export function drawJob() {
  if (!job.isConnected) return;
  uploads.replaceChildren(...nodesInForm().flatMap(uploadButtons));
  drawResults();
}

export function addToAppView() {
  changes.addEventListener("change", () => job.isConnected && drawResults());
  new MutationObserver(() => {
    const form = !job.isConnected && document.querySelector(FORM);
    if (!form) return;
    form.prepend(job);
    drawJob();
  }).observe(document.body, { childList: true, subtree: true });
}

// Which workflow asked for each run. The host shows a run's results on whichever tab is open when they arrive.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { panelsOf } from "./panel.js";

const ASKED_BY = "sheen_run";
const runs = new Map(); // by prompt id: { workflow, settings }
const states = new WeakMap(); // by workflow: { results, failure, progress }
let queueing = null; // its first messages can arrive before its id does
let running = null;

const activeWorkflow = () => app.extensionManager.workflow.activeWorkflow;
const runOf = (id) => runs.get(id) ?? queueing;
const isOurs = (type) => type?.startsWith("Sheen");

export function stateOf(workflow = activeWorkflow()) {
  if (!workflow) return { results: new Map() };
  if (!states.has(workflow)) states.set(workflow, { results: new Map() });
  return states.get(workflow);
}

/** While running, a node inside subgraphs is named by the ids that lead to it, as 7:3. */
export function runningNode(path) {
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

/** All that a node's result depends on, but the seeds that the host changes by itself after each run. */
function settingsOf(prompt, id, seen = new Set()) {
  if (seen.has(id) || !prompt[id]) return id;
  seen.add(id);
  const inputs = Object.entries(prompt[id].inputs).filter(([name]) => !name.endsWith("seed"));
  return [prompt[id].class_type, inputs.map(([, value]) => (Array.isArray(value) ? settingsOf(prompt, value[0], seen) : value))];
}

export const changes = new EventTarget();

/** Show the open workflow's results, and mark those that a later run or an edit has overtaken. */
async function refresh() {
  const workflow = activeWorkflow();
  const { results } = stateOf(workflow);
  const prompt = results.size ? (await app.graphToPrompt()).output : {};
  if (workflow !== activeWorkflow()) return;
  for (const [path, result] of results) {
    const node = runningNode(path);
    if (node?.type !== result.type) {
      results.delete(path);
      continue;
    }
    if (result.shownOn !== node) tell((result.shownOn = node), "show", result.output);
    result.isStale = result.isOvertaken || JSON.stringify(settingsOf(prompt, path)) !== result.settings;
    tell(node, "age", result.isStale);
  }
  changes.dispatchEvent(new Event("change"));
}

function listen(event, update) {
  api.addEventListener(event, ({ detail }) => {
    const run = detail?.prompt_id ? runOf(detail.prompt_id) : running;
    if (!run) return;
    update(stateOf(run.workflow), detail, run);
    if (run.workflow === activeWorkflow()) refresh();
  });
}

export function followRuns() {
  const queuePrompt = api.queuePrompt;
  api.queuePrompt = async function (number, data, ...rest) {
    const run = (queueing = { workflow: activeWorkflow(), prompt: data.output });
    try {
      const answer = await queuePrompt.call(this, number, data, ...rest);
      runs.set(answer.prompt_id, run);
      return answer;
    } finally {
      queueing = null;
    }
  };
  listen("execution_start", (state, _, run) => {
    running = run;
    state.failure = state.progress = "";
    for (const result of state.results.values()) result.isOvertaken = true;
  });
  listen("executed", (state, { node, display_node: path = node, output, prompt_id }, { prompt }) => {
    if (!output || !isOurs(prompt[path]?.class_type)) return;
    output[ASKED_BY] = [prompt_id];
    state.results.set(path, { type: prompt[path].class_type, output, settings: JSON.stringify(settingsOf(prompt, path)) });
  });
  listen("execution_success", (state) => (state.progress = ""));
  listen("execution_interrupted", (state) => Object.assign(state, { progress: "", failure: "Cancelled." }));
  listen("execution_error", (state, { exception_message }) => Object.assign(state, { progress: "", failure: exception_message }));
  api.addEventListener("progress_text", ({ detail }) => {
    if (running) stateOf(running.workflow).progress = detail.text;
    changes.dispatchEvent(new Event("change"));
  });
  api.addEventListener("sheen.curve", ({ detail }) => {
    if (running?.workflow === activeWorkflow()) tell(runningNode(detail.node), "advance", detail.curve);
  });
  api.addEventListener("graphChanged", refresh);
}

export const afterOpening = () => setTimeout(refresh); // by then the host has made the workflow the active one

/** A job opened from the history brings its results along. Those of this page's own runs are shown by `refresh`. */
export function showStored(outputs) {
  for (const [locator, output] of Object.entries(outputs)) {
    if (output && !output[ASKED_BY]) tell(storedNode(locator), "show", output);
  }
}

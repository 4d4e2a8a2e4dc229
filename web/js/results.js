// What a node returned in `ui`: its score, links to its files, and its prompts or reports.
import { api } from "../../../scripts/api.js";
import { addPanel, element, hint } from "./panel.js";

const SHOWN_ELSEWHERE = ["images", "animated", "files", "score", "text", "curves", "sheen_run"];
const BRIEF = ["size", "hoop", "stitches", "minutes", "cost", "verdict", "notes", "note"];

const isObject = (value) => value !== null && typeof value === "object";
const isFlat = (value) => !isObject(value) || !Object.values(value).some(isObject);
const spaced = (key) => key.replaceAll("_", " ");

function wording(value) {
  if (Array.isArray(value)) return value.map(wording).join(", ");
  if (isObject(value)) return wording(Object.entries(value).map(([key, item]) => `${spaced(key)} ${wording(item)}`));
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return `${Number(Math.abs(value) < 10 ? value.toPrecision(4) : value.toFixed(2))}`;
  return value ?? "none";
}

/** The entries of a report that fit on a line. */
function facts(report, isBrief) {
  if (Array.isArray(report)) return report.filter(isObject).flatMap((item) => facts(item, isBrief));
  const brief = Object.entries(report).filter(([key, value]) => isFlat(value) && wording(value) !== "" && (!isBrief || BRIEF.includes(key)));
  const rows = brief.flatMap(([key, value]) => [element("dt", {}, spaced(key)), element("dd", {}, wording(value))]);
  return rows.length ? [element("dl", {}, ...rows)] : [];
}

function reportIn(text) {
  try {
    const parsed = JSON.parse(text);
    return isObject(parsed) ? parsed : null;
  } catch {
    return null;
  }
}

function textParts(text, isBrief) {
  const report = reportIn(text);
  if (!report) return [element("p", {}, text)];
  if (isBrief) return facts([report].flat().map(({ note }) => ({ note: note ?? "" })), true);
  return [...facts(report), element("details", {}, element("summary", {}, "Full report"), element("pre", {}, text))];
}

function link({ filename, subfolder, type }) {
  const href = api.apiURL(`/view?${new URLSearchParams({ filename, subfolder, type })}`);
  return element("a", { href, download: filename, title: `Download ${type}/${subfolder}/${filename}` }, filename);
}

/** With `isBrief`, only what a customer or an operator acts on. */
export function resultParts(ui, isBrief = false) {
  const reports = Object.entries(ui).filter(([key]) => !SHOWN_ELSEWHERE.includes(key));
  const files = [...(ui.files ?? [])].sort((a, b) => b.filename.endsWith(".zip") - a.filename.endsWith(".zip"));
  return [
    ...(ui.score ? [element("strong", { title: "Score" }, wording(ui.score))] : []),
    ...(files.length ? [element("nav", {}, ...files.map(link))] : []),
    ...reports.flatMap(([, values]) => facts(values, isBrief)),
    ...(ui.text ?? []).flatMap((text) => textParts(text, isBrief)),
  ];
}

export function addResults(node) {
  const panel = addPanel(node, "results", {
    height: 100,
    grows: true,
    show: (ui) => panel.replaceChildren(...resultParts(ui)),
    age: (isStale) => panel.classList.toggle("sheen-stale", isStale),
  });
  // Once it has the focus, the wheel scrolls the panel and does not zoom the canvas.
  panel.tabIndex = 0;
  panel.dataset.captureWheel = "true";
  panel.append(hint("Results appear here after a run."));
}

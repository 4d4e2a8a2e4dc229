// What all panels share: elements, a place on the node, and the node's own text inputs.
import { app } from "../../../scripts/app.js";

const MARGIN = 6;
const panels = new WeakMap();
let panelsMade = 0;

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const hint = (text) => element("span", { className: "sheen-hint" }, text);
export const button = (text, title, onclick) => element("button", { type: "button", title, onclick }, text);
export const panelsOf = (node) => panels.get(node) ?? [];

/**
 * Put a panel below the node's widgets and return its element. `show(ui)` is called with each result.
 * Values are saved by position, so a panel comes last and stays out of both the workflow and the prompt.
 */
export function addPanel(node, name, { height, grows = false, ...events }) {
  const content = element("div", { className: `sheen-panel sheen-${name}` });
  // The content is positioned absolutely, so that a long report scrolls and does not stretch the node.
  const frame = element("div", { className: "sheen-frame" }, content);
  frame.style.minHeight = `${height}px`;
  const outer = () => height + 2 * MARGIN;
  const options = { serialize: false, hideInPanel: true, margin: MARGIN, getMinHeight: outer };
  // A name that is never reused: after an undo, the Vue renderer would keep the old element under an old name.
  const widget = node.addDOMWidget(`sheen-${name}-${++panelsMade}`, "sheen", frame, options);
  widget.serialize = false;
  // Both renderers share a node's spare height among the widgets that have computeLayoutSize.
  if (!grows) Object.assign(widget, { computeLayoutSize: undefined, computeSize: () => [0, outer()] });
  panels.set(node, [...panelsOf(node), events]);
  return content;
}

export function after(owner, method, listener) {
  const original = owner[method];
  owner[method] = function (...args) {
    const result = original?.apply(this, args);
    listener();
    return result;
  };
}

/** One of the node's text inputs. `changed` is called when it is edited, loaded, wired or unplugged. */
export function textInput(node, name, changed) {
  const widget = node.widgets.find((item) => item.name === name);
  after(widget, "callback", changed);
  after(node, "onConfigure", changed);
  after(node, "onConnectionsChange", changed);
  return {
    read: () => String(widget.value ?? ""),
    isWired: () => node.inputs.find((input) => input.name === name)?.link != null,
    write(text) {
      app.canvas.emitBeforeChange(); // the pair makes one step of undo, and marks the workflow as changed
      if (widget.options.values?.includes?.(text) === false) widget.options.values.push(text); // a list of files
      widget.value = text;
      widget.callback(text);
      app.canvas.emitAfterChange();
      node.setDirtyCanvas(true);
    },
  };
}

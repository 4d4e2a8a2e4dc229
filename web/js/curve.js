// A training's losses as they come: a chart for each stage, and a line for each loss.
import { addPanel, after, element, hint } from "./panel.js";

const COLOURS = { content: "#4c9be8", style: "#e8833a", contrastive: "#45b36b" };

function svg(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Each line has its own scale, as the losses differ by orders of magnitude. */
function line(name, values, share) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (index) => (share * index) / (values.length - 1 || 1);
  const points = values.map((value, index) => `${x(index)},${high > low ? (high - value) / (high - low) : 0.5}`);
  return svg("polyline", { points: [points[0], ...points].join(" "), stroke: COLOURS[name] ?? "currentColor" });
}

function chart({ stage, done, steps, losses }) {
  const named = Object.entries(losses);
  const plot = svg("svg", { viewBox: "-0.02 -0.05 1.04 1.1", preserveAspectRatio: "none" });
  plot.append(...named.map(([name, values]) => line(name, values, done / steps)));
  const key = named.map(([name, values]) =>
    element("span", { style: `color: ${COLOURS[name]}` }, `${name} ${values.at(-1).toPrecision(3)}`),
  );
  return element("figure", {}, `Stage ${stage}: ${done} of ${steps}`, plot, element("figcaption", {}, ...key));
}

export function addCurve(node) {
  let curves = [];

  function draw(next) {
    curves = next;
    panel.replaceChildren(...(curves.length ? curves.map(chart) : [hint("The losses appear here while it trains.")]));
  }

  const panel = addPanel(node, "curve", {
    height: 130,
    show: (ui) => draw(ui.curves ?? []),
    advance: (curve) => draw([...curves.filter(({ stage }) => stage < curve.stage), curve]),
  });
  // A training that resumes in stage 2 must not appear beside another's stage 1.
  after(node, "onExecutionStart", () => (curves = []));
  draw([]);
}

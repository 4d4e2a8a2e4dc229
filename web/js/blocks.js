// The `blocks` text, read as sdxl/blocks.py reads it. A test holds the two together.
export const NAMES = ["IN04", "IN05", "IN07", "IN08", "MID", "OUT00", "OUT01", "OUT02", "OUT03", "OUT04", "OUT05"];
export const AUTO = "auto";

const INDEX_OF = new Map([["M00", 4], ...NAMES.flatMap((name, index) => [[name, index], [`${index + 1}`, index]])]);
const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(E[+-]?\d+)?$/;

export const isAuto = (text) => text.trim().toLowerCase() === AUTO;

/** A choice has a weight for each of the 11 blocks, for the UNet's other layers and for the text encoders. */
export function choiceOf(numbers) {
  return { weights: NAMES.map((_, index) => Number(numbers.includes(index + 1))), other: 0, text: 0 };
}

/** The choice that a text stands for, or null if it cannot be read. */
export function parseBlocks(source) {
  const items = source.toUpperCase().replace(/\s*([:-])\s*/g, "$1").match(/[^,;\s]+/g) ?? [];
  const areNumbers = items.every((item) => PLAIN_NUMBER.test(item));
  if (areNumbers && items.length === NAMES.length + 1) {
    const [text, ...weights] = items.map(Number);
    return { weights, other: 0, text };
  }
  if (areNumbers && new Set(items).size < items.length - 1) return null; // weights for another layout
  const choice = choiceOf([]);
  for (const item of items) {
    const [target, weight = "1", extra] = item.split(":");
    const ends = target === "ALL" ? [0, NAMES.length - 1] : target.split("-").map((end) => INDEX_OF.get(end));
    const valid = extra === undefined && NUMBER.test(weight) && Number.isFinite(Number(weight));
    if (!valid || ends.length > 2 || !(ends[0] <= ends.at(-1))) return null;
    choice.weights.fill(Number(weight), ends[0], ends.at(-1) + 1);
    if (target === "ALL") choice.other = choice.text = Number(weight);
  }
  return choice;
}

export function formatBlocks({ weights, other, text }) {
  if (text !== other) return [text, ...weights].join(",");
  const item = (target, weight) => (weight === 1 ? `${target}` : `${target}:${weight}`);
  const blocks = weights.flatMap((weight, index) => (weight === other ? [] : item(index + 1, weight)));
  return [...(other ? [item("all", other)] : []), ...blocks].join(",");
}

export const withWeight = (choice, index, weight) =>
  formatBlocks({ ...choice, weights: choice.weights.map((old, at) => (at === index ? weight : old)) });

export const toggled = (choice, index) => withWeight(choice, index, choice.weights[index] ? 0 : 1);

/** Why a text that is not `auto` would be refused, if it would. */
export function problemOf(choice) {
  if (!choice) return "This is not a list of blocks. A click starts a new one.";
  return choice.other || choice.text || choice.weights.some(Boolean) ? "" : "No block is chosen.";
}

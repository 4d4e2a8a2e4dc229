// A button for each input that names files, which the nodes mark with `sheen_upload`.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { addPanel, button, element, textInput } from "./panel.js";

const SAMPLE = "sheen_sample_";

/** The host's one upload route takes any file. It never overwrites: another file of the same name gets a number. */
async function upload(file, subfolder) {
  const body = new FormData();
  body.append("image", file);
  body.append("subfolder", subfolder);
  const response = await api.fetchApi("/upload/image", { method: "POST", body });
  if (!response.ok) throw new Error(`${file.name}: ${response.status} ${response.statusText}`);
  return (await response.json()).name;
}

function uploadButton(node, name, { label, suffixes, several, folder }) {
  const text = textInput(node, name, () => (pick.disabled = text.isWired()));
  const chooser = element("input", { type: "file", accept: suffixes.join(","), multiple: several, hidden: true });
  const pick = button(label, `Upload ${suffixes.join(", ")} for ${name}`, () => chooser.click());

  async function send(files) {
    const subfolder = folder ? text.read().trim() || folder : "";
    // A list grows, and only the template's samples make way.
    const names = several ? text.read().split("\n").filter((line) => line.trim() && !line.startsWith(SAMPLE)) : [];
    for (const file of files) names.push(await upload(file, subfolder));
    text.write(subfolder || [...new Set(names)].join("\n"));
  }

  chooser.onchange = () => {
    const files = [...chooser.files];
    chooser.value = ""; // so that the same file can be chosen again
    if (!files.length) return;
    send(files).catch(({ message }) => app.extensionManager.toast.add({ severity: "error", summary: "Not uploaded", detail: message }));
  };
  return [pick, chooser];
}

export function uploadButtons(node) {
  const { required, optional } = node.constructor.nodeData.input;
  // The host copies a picture input's options to its own button, which it names upload.
  const inputs = Object.entries({ ...required, ...optional }).filter(([name, spec]) => spec[1]?.sheen_upload && name !== "upload");
  return inputs.flatMap(([name, spec]) => uploadButton(node, name, spec[1].sheen_upload));
}

export function addUploads(node) {
  const buttons = uploadButtons(node);
  if (buttons.length) addPanel(node, "upload", { height: 24 }).append(...buttons);
}

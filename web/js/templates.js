// The host lists a pack's templates as they lie on the disk, and has no hook for their order.
import { api } from "../../../scripts/api.js";

const FIRST = [
  "embroidery_instant_preview",
  "logo_to_machine_files",
  "embroidery_train_and_apply",
  "instant_paint",
  "painting_from_sketch",
];

/** The five main ones, and then the others by name, which keeps each family together. */
export function orderTemplates() {
  const getWorkflowTemplates = api.getWorkflowTemplates;
  api.getWorkflowTemplates = async function (...given) {
    const packs = await getWorkflowTemplates.apply(this, given);
    for (const [pack, names] of Object.entries(packs))
      if (FIRST.every((name) => names.includes(name)))
        packs[pack] = [...FIRST, ...names.filter((name) => !FIRST.includes(name)).sort()];
    return packs;
  };
}

import { sha256 } from "../../util/text.ts";
import type { Outcome, ToolContext } from "../tool.ts";
import { assertNotebook, isNotebook } from "../notebook.ts";
import { decodeText } from "../../workspace/text-files.ts";
import type { Place } from "../../workspace/paths.ts";

/** Makes a file's new text from its present one, or throws. */
type Revise = (current: string | undefined) => string;

async function revised(
  place: Place,
  revise: Revise,
  { files }: ToolContext,
): Promise<{ before: string | undefined; after: string }> {
  const bytes = await files.read(place.path);
  const before = bytes && decodeText(bytes, place.name);
  const after = revise(before);
  if (isNotebook(place.path)) assertNotebook(after);
  return { before, after };
}

/** Proposes a change, and once it is approved makes it anew, on whatever the user has typed meanwhile. */
export async function changeFile(given: string, revise: Revise, context: ToolContext): Promise<Outcome> {
  const { workspace, conversation, files, permit } = context;
  const place = await workspace.locate(given);
  await permit({ kind: "open", place });
  await permit({ kind: "edit", place, ...(await revised(place, revise, context)) });
  if ((await workspace.locate(given)).path !== place.path) throw new Error(`${given} now leads to another file.`);
  const { before, after } = await revised(place, revise, context);
  const { blobs, state } = conversation;
  const change = {
    path: place.path,
    before: before === undefined ? undefined : blobs.put(before),
    after: blobs.put(after),
  };
  const remark = await files.write(place.path, Buffer.from(after));
  // An edit shows the model only its own change, so it knows the new text only if it knew the old.
  const knewIt = before === undefined || state.facts.seenFiles.get(place.path) === sha256(before);
  return {
    text: [`${before === undefined ? "Created" : "Changed"} ${place.name}.`, remark].filter(Boolean).join("\n"),
    seen: knewIt ? { path: place.path, digest: sha256(after) } : undefined,
    changes: [change],
  };
}

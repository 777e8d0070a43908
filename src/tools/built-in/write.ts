import * as z from "zod";
import { sha256 } from "../../util/text.ts";
import { changeFile } from "./change-file.ts";
import { isNotebook, withoutMedia } from "../notebook.ts";
import { BOM, lineEndOf, normalised } from "../../workspace/text-files.ts";
import { defineTool, type Tool } from "../tool.ts";

/** The model saw the file without its BOM and line ends, so it cannot be relied on to keep them. */
const inStyleOf = (current: string, content: string): string =>
  (current.startsWith(BOM) ? BOM : "") + normalised(content).replaceAll("\n", lineEndOf(current) ?? "\n");

export const write: Tool = defineTool({
  name: "write",
  description: "Create a file, or replace all of one that you have read. Prefer edit for a change.",
  schema: z.object({ path: z.string().min(1), content: z.string() }),
  async run({ path, content }, context) {
    const place = await context.workspace.locate(path);
    const revise = (current: string | undefined): string => {
      if (current === undefined) return content;
      const seen = context.conversation.state.facts.seenFiles.get(place.path);
      if (!seen) throw new Error(`${place.name} exists and you have not read it. Read it first.`);
      if (seen !== sha256(current)) throw new Error(`${place.name} has changed since you read it. Read it again.`);
      if (isNotebook(path) && withoutMedia(current) !== current)
        throw new Error("That would lose the notebook's images. Use edit.");
      return inStyleOf(current, content);
    };
    return changeFile(path, revise, context);
  },
});

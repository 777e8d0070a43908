import * as z from "zod";
import { todo as todoItem } from "../../log/content.ts";
import { defineTool, type Tool } from "../tool.ts";

/** The list goes into every checkpoint whole, so it is bounded here. */
const MAX_ITEMS = 50;
const MAX_ITEM_LENGTH = 300;

export const todo: Tool = defineTool({
  name: "todo",
  kind: "plan",
  label: "Update the todo list",
  subject: () => undefined,
  description:
    "Replace the todo list, which the user sees. Use it for work of three or more steps, and keep it current.",
  schema: z.object({ items: z.array(todoItem.extend({ text: z.string().max(MAX_ITEM_LENGTH) })).max(MAX_ITEMS) }),
  concurrent: true,
  run: ({ items }) => ({
    text: `${items.filter(({ status }) => status === "done").length} of ${items.length} done.`,
    todos: items,
  }),
});

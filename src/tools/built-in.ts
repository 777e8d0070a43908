import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { recall } from "./recall.ts";
import { search } from "./search.ts";
import { shell } from "./shell.ts";
import { task } from "./task.ts";
import { todo } from "./todo.ts";
import type { Tool } from "./tool.ts";
import { write } from "./write.ts";

export const BUILT_IN_TOOLS: readonly Tool[] = [read, edit, write, shell, search, recall, todo, task];

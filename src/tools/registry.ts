import { edit } from "./built-in/edit.ts";
import { read } from "./built-in/read.ts";
import { recall } from "./built-in/recall.ts";
import { search } from "./built-in/search.ts";
import { shell } from "./built-in/shell.ts";
import { task } from "./built-in/task.ts";
import { todo } from "./built-in/todo.ts";
import type { Tool } from "./tool.ts";
import { write } from "./built-in/write.ts";

export const BUILT_IN_TOOLS: readonly Tool[] = [read, edit, write, shell, search, recall, todo, task];

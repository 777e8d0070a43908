import * as z from "zod";
import type { Conversation } from "../log/conversation.ts";
import type { FileChange } from "../log/content.ts";
import type { RecordOf } from "../log/records.ts";
import type { ToolDeclaration } from "../log/prompt-head.ts";
import type { Action } from "./approval/rules.ts";
import type { Files } from "../workspace/files.ts";
import type { Paths } from "../workspace/paths.ts";
import type { Jobs } from "../workspace/commands/jobs.ts";

export type Outcome = Pick<RecordOf<"result">, "text" | "images" | "seen" | "changes" | "todos" | "halted"> & {
  isError?: boolean;
};

export interface ToolContext {
  conversation: Conversation;
  workspace: Paths;
  files: Files;
  jobs: Jobs;
  signal: AbortSignal;
  /** Characters of a result that reach the prompt. */
  limit: number;
  ripgrep: () => Promise<string>;
  /** Returns once the action is allowed, and throws if it is not. */
  permit: (action: Action) => Promise<void>;
  onOutput: (text: string) => void;
  /** Runs something that may change any file, and tells which it changed. A shell line may show that it changes none. */
  watchingFiles: <Result>(run: () => Promise<Result>, command?: string) => Promise<[Result, FileChange[]]>;
  delegate: (prompt: string, forked: boolean) => Promise<Outcome>;
}

export interface Tool {
  declaration: ToolDeclaration;
  /** It may run beside other calls of the same reply. */
  concurrent: boolean;
  /** What it throws becomes an error result for the model. */
  run: (args: unknown, context: ToolContext) => Promise<Outcome>;
}

interface Definition<Schema extends z.ZodObject> {
  name: string;
  description: string;
  schema: Schema;
  concurrent?: boolean;
  run: (args: z.output<Schema>, context: ToolContext) => Promise<Outcome> | Outcome;
}

/** Every token of a declaration is sent with every request, so keywords that tell a model nothing are left out. */
function parametersOf(schema: z.ZodObject): ToolDeclaration["parameters"] {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, {
    io: "input",
    override: ({ jsonSchema }) => {
      for (const keyword of ["minimum", "maximum", "minLength", "maxLength", "maxItems"])
        Reflect.deleteProperty(jsonSchema, keyword);
    },
  });
  return parameters;
}

export function defineTool<Schema extends z.ZodObject>(definition: Definition<Schema>): Tool {
  const { name, description, schema, concurrent = false, run } = definition;
  return {
    declaration: { name, description, parameters: parametersOf(schema) },
    concurrent,
    run: async (args, context): Promise<Outcome> => {
      // Some models send null for a parameter that they mean to leave out.
      const parsed = schema.safeParse(
        Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== null)),
      );
      if (!parsed.success) throw new Error(`Invalid arguments.\n${z.prettifyError(parsed.error)}`);
      return run(parsed.data, context);
    },
  };
}

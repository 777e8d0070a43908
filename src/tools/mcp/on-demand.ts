// A few MCP tools are declared like any other. The rest are named in a note, and reached through a pair of tools that
// never changes, so that no server can break the cache or make a provider refuse the conversation.
import * as z from "zod";
import type { ToolDeclaration } from "../../log/prompt-head.ts";
import { sum } from "../../util/collections.ts";
import { enclose, opening, sliceText } from "../../util/text.ts";
import { isObject } from "../arguments.ts";
import { defineTool, type Tool } from "../tool.ts";
import type { McpHub } from "./hub.ts";
import type { McpServer } from "./server.ts";

export const [FIND, CALL] = ["mcp_find", "mcp_call"];

/** In characters. The first is about 1,500 tokens. */
const DECLARED_BUDGET = 6000;
const NAMES_BUDGET = 4000;
const INSTRUCTIONS_BUDGET = 2500;
const MAX_FOUND = 5;

const PLAIN_KEYWORDS = new Set(
  `type title description default enum const format pattern required additionalProperties properties items anyOf minimum
  maximum minLength maxLength minItems maxItems`.split(/\s+/),
);
const PLAIN_TYPE = /^(string|number|integer|boolean|array|object|null)$/;

/** Whether it uses only what every provider takes. */
function isPlain(schema: unknown): boolean {
  if (!isObject(schema) || !Object.keys(schema).every((keyword) => PLAIN_KEYWORDS.has(keyword))) return false;
  const { type, properties = {}, items, anyOf = [], required = [], additionalProperties: others = true } = schema;
  if (!isObject(properties) || !Array.isArray(anyOf) || !Array.isArray(required)) return false;
  const inner: unknown[] = [
    ...Object.values(properties),
    ...(anyOf as unknown[]),
    ...(type === "array" ? [items] : []),
    ...(typeof others === "boolean" ? [] : [others]),
  ];
  return (
    (type === undefined ? anyOf.length > 0 : typeof type === "string" && PLAIN_TYPE.test(type)) &&
    Object.keys(properties).every((name) => /^[\w.-]{1,64}$/.test(name)) &&
    inner.every(isPlain)
  );
}

/** All that are plain, or past the budget none: which few would be worth their tokens cannot be known. */
export function declaredAmong(tools: readonly Tool[]): ToolDeclaration[] {
  const plain = tools
    .map(({ declaration }) => declaration)
    .filter(
      ({ parameters }) => parameters.type === "object" && !parameters.anyOf && !parameters.enum && isPlain(parameters),
    );
  return JSON.stringify(plain).length <= DECLARED_BUDGET ? plain : [];
}

function namesLine({ config, tools }: McpServer, declared: ReadonlySet<string>, room: number): string[] {
  const prefix = `mcp__${config.name}__`;
  const names = tools
    .filter(({ declaration }) => !declared.has(JSON.stringify(declaration)))
    .map(({ declaration: { name } }) => (name.startsWith(prefix) ? name.slice(prefix.length) : name))
    .sort();
  let length = 0;
  const listed = names.filter((name) => (length += name.length + 1) <= room);
  const more = listed.length < names.length ? ` and ${names.length - listed.length} more` : "";
  return names.length > 0 ? [`${opening(config.name, 60)}: ${listed.join(" ")}${more}`] : [];
}

/** What the model must know beyond the tools that its prompt declares. */
export function noteOn({ servers }: McpHub, head: readonly ToolDeclaration[]): string {
  const declared = new Set(head.map((declaration) => JSON.stringify(declaration)));
  const lines = head.some(({ name }) => name === FIND)
    ? servers.flatMap((server) => namesLine(server, declared, NAMES_BUDGET / servers.length))
    : [];
  const instructing = servers.filter(({ instructions }) => instructions?.trim());
  return [
    ...(lines.length > 0 ? [`Get the parameters of these tools from ${FIND}, then use ${CALL}.`, ...lines] : []),
    ...instructing.map(({ config, instructions = "" }) => {
      const text = sliceText(instructions.trim(), 0, INSTRUCTIONS_BUDGET / instructing.length).toWellFormed();
      return `How ${opening(config.name, 60)} says to use its tools:\n${enclose("data", text)}`;
    }),
  ].join("\n");
}

/** By its whole name, or by an end of it that no other has. */
function toolNamed(given: string, tools: readonly Tool[]): Tool | undefined {
  const wanted = given.trim().replace(/[.:/ ]+/g, "__");
  const ending = tools.filter(({ declaration }) =>
    [declaration.name, declaration.name.replace(/_[\da-f]{6}$/, "")].some((name) =>
      `__${name}`.endsWith(`__${wanted}`),
    ),
  );
  return tools.find(({ declaration }) => declaration.name === given) ?? (ending.length === 1 ? ending[0] : undefined);
}

function bestFor(query: string, tools: readonly Tool[]): Tool[] {
  const named = query.split(/[\s,]+/).map((word) => toolNamed(word, tools));
  if (named.every((tool) => tool !== undefined)) return named;
  const words = (query.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? []).map((word) => word.replace(/(?<=\w{3})s$/, ""));
  const scoreOf = ({ declaration: { name, description } }: Tool): number =>
    sum(
      words,
      (word) => 3 * Number(name.toLowerCase().includes(word)) + Number(description.toLowerCase().includes(word)),
    );
  const scored = tools.map((tool) => ({ tool, score: scoreOf(tool) })).sort((one, other) => other.score - one.score);
  const best = scored[0]?.score ?? 0;
  return scored
    .filter(({ score }) => score > best / 2)
    .slice(0, MAX_FOUND)
    .map(({ tool }) => tool);
}

function troubleIn({ statuses }: McpHub): string[] {
  if (statuses.length === 0) return ["No MCP server is set up."];
  return statuses.flatMap(({ name, state, problem }) =>
    state === "failed" || state === "needsUser" ? `${name} is not running: ${problem ?? ""}` : [],
  );
}

export const pairFor = (hub: McpHub): Tool[] => [
  defineTool({
    name: FIND,
    kind: "search",
    label: "Find an MCP tool",
    subject: ({ query }) => query,
    description: "Get the parameters of MCP tools that a note lists, by names or keywords.",
    schema: z.object({ query: z.string().trim().min(1) }),
    aliases: { query: "name tool" },
    concurrent: true,
    async run({ query }) {
      if (bestFor(query, hub.tools).length === 0) await hub.retryFailed();
      const found = bestFor(query, hub.tools).map(({ declaration }) => JSON.stringify(declaration));
      return { text: (found.length > 0 ? found : ["No tool matches.", ...troubleIn(hub)]).join("\n") };
    },
  }),
  defineTool({
    name: CALL,
    kind: "external",
    label: "Call an MCP tool",
    subject: ({ name }) => name,
    description: `Call a tool that ${FIND} has given.`,
    schema: z.object({ name: z.string(), arguments: z.looseObject({}).optional() }),
    aliases: { name: "tool tool_name", arguments: "args input parameters params" },
    async run({ name, arguments: args = {} }, context) {
      if (!toolNamed(name, hub.tools)) await hub.retryFailed();
      const tool = toolNamed(name, hub.tools);
      if (!tool)
        throw new Error(
          [`No one MCP tool is called ${name}. Get its whole name from ${FIND}.`, ...troubleIn(hub)].join("\n"),
        );
      const outcome = await tool.run(args, context);
      // A model that has guessed the parameters can then mend its call at once.
      const isGuess = outcome.isError && /valid|required|argument|param/i.test(outcome.text);
      return isGuess
        ? { ...outcome, text: `${outcome.text}\nIts parameters: ${JSON.stringify(tool.declaration.parameters)}` }
        : outcome;
    },
  }),
];

#!/usr/bin/env node
// The headless entry: the same agent, over the Agent Client Protocol on standard input and output.
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import * as acp from "@agentclientprotocol/sdk";
import envPaths from "env-paths";
import manifest from "../../../package.json" with { type: "json" };
import type { Settings } from "../../session/settings.ts";
import { mode } from "../../log/content.ts";
import type { Conversation } from "../../log/conversation.ts";
import { messageOf } from "../../util/errors.ts";
import { Store } from "../../log/store.ts";
import { ProviderError } from "../../providers/errors.ts";
import { Paths } from "../../workspace/paths.ts";
import { settingsFromArguments, USAGE } from "./options.ts";
import { Session } from "./session.ts";

const INTERNAL_ERROR = -32603;
const AUTHENTICATION_REQUIRED = -32000;

const CAPABILITIES: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: manifest.name, version: manifest.version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true },
  },
  authMethods: [],
};

/** The SDK would hide any other error's message behind "Internal error". */
function explained<Params, Result>(
  handle: (params: Params) => Promise<Result> | Result,
): (params: Params) => Promise<Result> {
  return async (params) => {
    try {
      return await handle(params);
    } catch (error) {
      const needsKey = error instanceof ProviderError && (error.kind === "noKey" || error.kind === "badKey");
      throw new acp.RequestError(needsKey ? AUTHENTICATION_REQUIRED : INTERNAL_ERROR, messageOf(error));
    }
  };
}

async function serve(settings: Settings): Promise<void> {
  const store = new Store(join(envPaths("simmer", { suffix: "" }).data, "conversations"));
  const sessions = new Map<string, Session>();
  const sessionOf = (id: string): Session => {
    const session = sessions.get(id);
    if (!session) throw new Error(`Session ${id} is not open. Call session/new or session/load first.`);
    return session;
  };
  const open = async (
    get: () => Promise<Conversation>,
    params: acp.NewSessionRequest,
    client: acp.AgentContext,
  ): Promise<Session> => {
    const workspace = await Paths.at([params.cwd]);
    const conversation = await get();
    if (!conversation.writable) throw new Error("That conversation is open in another process. Close it there first.");
    const session = new Session({ conversation, workspace, servers: params.mcpServers, settings, client });
    sessions.set(conversation.id, session);
    // After the response, since the client does not know the session before it.
    setImmediate(() => void session.announceCommands());
    return session;
  };

  const { initialize, session: methods } = acp.methods.agent;
  const connection = acp
    .agent({ name: manifest.name })
    .onRequest(initialize, () => CAPABILITIES)
    .onRequest(
      methods.new,
      explained(async ({ params, client }) => {
        const session = await open(() => store.create(), params, client);
        return { sessionId: session.agent.conversation.id, modes: session.modes };
      }),
    )
    .onRequest(
      methods.load,
      explained(async ({ params, client }) => {
        const session =
          sessions.get(params.sessionId) ?? (await open(() => store.open(params.sessionId), params, client));
        session.replay();
        return { modes: session.modes };
      }),
    )
    .onRequest(
      methods.setMode,
      explained(({ params }) => {
        sessionOf(params.sessionId).agent.conversation.append({ type: "mode", mode: mode.parse(params.modeId) });
        return {};
      }),
    )
    .onRequest(
      methods.prompt,
      explained(async ({ params }) => ({ stopReason: await sessionOf(params.sessionId).prompt(params.prompt) })),
    )
    .onNotification(methods.cancel, ({ params }) => sessions.get(params.sessionId)?.agent.stop())
    .connect(
      acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
    );

  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  await Promise.race([connection.closed, signalled]);
  await Promise.allSettled([...sessions.values()].map((session) => session.close()));
}

// Each step leaves a whole request behind as garbage, which V8 would otherwise let pile up to twice the memory.
setFlagsFromString("--optimize-for-size");

try {
  const settings = settingsFromArguments(process.argv.slice(2));
  if (settings) await serve(settings);
  else process.stdout.write(USAGE);
  process.exit(0);
} catch (error) {
  process.stderr.write(`simmer-acp: ${messageOf(error)}\n`);
  process.exit(2);
}

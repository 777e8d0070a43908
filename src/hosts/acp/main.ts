#!/usr/bin/env node
// The headless entry: the same agent, over the Agent Client Protocol on standard input and output.
import { Console } from "node:console";
import { realpath } from "node:fs/promises";
import { Readable, Writable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import * as acp from "@agentclientprotocol/sdk";
import manifest from "../../../package.json" with { type: "json" };
import {
  connect,
  HEADLESS_STORE,
  isSamePath,
  mode,
  ProviderError,
  Sessions,
  type Seat,
  type Session,
  type Settings,
} from "../../session/index.ts";
import { memoised } from "../../util/collections.ts";
import { messageOf, unlessMissing } from "../../util/errors.ts";
import { ClientFiles } from "./client-files.ts";
import { ClientSession } from "./client-session.ts";
import { invalid, oneOf } from "./config-options.ts";
import { keySources, logIn } from "./keys.ts";
import { settingsFromArguments, USAGE } from "./options.ts";

const INTERNAL_ERROR = -32603;
const AUTHENTICATION_REQUIRED = -32000;

const CAPABILITIES: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: manifest.name, version: manifest.version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, close: {} },
  },
};

const FROM_ENVIRONMENT: acp.AuthMethod = {
  id: "environment",
  name: "API key from the environment",
  description: "Set the provider's variable, such as ANTHROPIC_API_KEY, or run simmer-acp --login.",
};
const IN_TERMINAL: acp.AuthMethod = { type: "terminal", id: "login", name: "Enter an API key", args: ["--login"] };
const SESSIONS_PER_PAGE = 50;

/** The SDK would hide any other error's message behind "Internal error". */
function explained<Params, Result>(
  handle: (params: Params) => Promise<Result> | Result,
): (params: Params) => Promise<Result> {
  return async (params) => {
    try {
      return await handle(params);
    } catch (error) {
      if (error instanceof acp.RequestError) throw error;
      const needsKey = error instanceof ProviderError && (error.kind === "noKey" || error.kind === "badKey");
      throw new acp.RequestError(needsKey ? AUTHENTICATION_REQUIRED : INTERNAL_ERROR, messageOf(error));
    }
  };
}

async function serve(settings: Settings): Promise<void> {
  const sessions = new Sessions(HEADLESS_STORE);
  const served = new Map<string, Promise<ClientSession>>();
  let fileCapabilities: acp.FileSystemCapabilities | undefined;
  const filesByFolder = new Map<string, ClientFiles>();
  const filesOf = memoised((folder: string) => new ClientFiles(folder, fileCapabilities), filesByFolder);
  const sessionOf = (id: string): Promise<ClientSession> =>
    served.get(id) ?? Promise.reject(invalid(`Session ${id} is not open. Call session/new or session/load first.`));
  const open = async (
    { cwd, mcpServers }: acp.NewSessionRequest,
    client: acp.AgentContext,
    start: (seat: Seat) => Promise<Session>,
  ): Promise<ClientSession> => {
    const folder = await realpath(cwd).catch(unlessMissing);
    if (!folder) throw invalid(`The folder ${cwd} does not exist.`);
    const files = filesOf(folder);
    const workspace = await sessions.workspaceAt([cwd], files);
    const opened = await ClientSession.open({ workspace, servers: mcpServers, settings, client }, start);
    files.sessions.set(opened.session.id, { client, session: opened.session });
    await opened.listModels();
    // After the response, since the client does not know the session before it.
    setImmediate(() => void opened.announceCommands());
    return opened;
  };
  const openWritable = async (id: string, seat: Seat): Promise<Session> => {
    const session = await sessions.open(id, seat);
    if (session.log.writable) return session;
    await sessions.close(id);
    throw new Error("That conversation is open in another process. Close it there first.");
  };

  const { initialize, authenticate, session: methods } = acp.methods.agent;
  const connection = acp
    .agent({ name: manifest.name })
    .onRequest(initialize, ({ params: { clientCapabilities } }) => {
      fileCapabilities = clientCapabilities?.fs;
      return {
        ...CAPABILITIES,
        authMethods: clientCapabilities?.auth?.terminal ? [IN_TERMINAL, FROM_ENVIRONMENT] : [FROM_ENVIRONMENT],
      };
    })
    .onRequest(
      authenticate,
      explained(() => connect(settings.provider, keySources(settings)).then(() => ({}))),
    )
    .onRequest(
      methods.list,
      explained(async ({ params: { cwd, cursor } }) => {
        const wanted = cwd && (await realpath(cwd).catch(() => cwd));
        const all = (await sessions.listWithWorkspaces()).filter(
          ({ workspace }) => !wanted || isSamePath(workspace, wanted),
        );
        const start = Number(cursor ?? 0);
        if (!Number.isInteger(start) || start < 0) throw invalid("That is not a cursor of this list.");
        const end = start + SESSIONS_PER_PAGE;
        return {
          sessions: all.slice(start, end).map(({ id, workspace, title, updatedAt }) => ({
            sessionId: id,
            cwd: workspace,
            title,
            updatedAt: new Date(updatedAt).toISOString(),
          })),
          ...(end < all.length && { nextCursor: String(end) }),
        };
      }),
    )
    .onRequest(
      methods.close,
      explained(async ({ params: { sessionId } }) => {
        const opened = await sessionOf(sessionId);
        served.delete(sessionId);
        await Promise.all([sessions.close(sessionId), opened.closeServers()]);
        for (const files of filesByFolder.values()) files.sessions.delete(sessionId);
        return {};
      }),
    )
    .onRequest(
      methods.setConfigOption,
      explained(async ({ params }) => {
        const opened = await sessionOf(params.sessionId);
        await opened.setConfigOption(params);
        return { configOptions: opened.configOptions };
      }),
    )
    .onRequest(
      methods.new,
      explained(async ({ params, client }) => {
        const opened = await open(params, client, (seat) => sessions.create(seat));
        served.set(opened.session.id, Promise.resolve(opened));
        return { sessionId: opened.session.id, modes: opened.modes, configOptions: opened.configOptions };
      }),
    )
    .onRequest(
      methods.load,
      explained(async ({ params, client }) => {
        const { sessionId } = params;
        if (!served.has(sessionId))
          served.set(
            sessionId,
            open(params, client, (seat) => openWritable(sessionId, seat)),
          );
        const opened = await sessionOf(sessionId).catch((error: unknown) => {
          served.delete(sessionId);
          throw error;
        });
        opened.replay();
        return { modes: opened.modes, configOptions: opened.configOptions };
      }),
    )
    .onRequest(
      methods.setMode,
      explained(async ({ params }) => {
        (await sessionOf(params.sessionId)).session.setMode(oneOf(mode.options, params.modeId));
        return {};
      }),
    )
    .onRequest(
      methods.prompt,
      explained(async ({ params }) => ({
        stopReason: await (await sessionOf(params.sessionId)).prompt(params.prompt),
      })),
    )
    .onNotification(methods.cancel, ({ params }) => sessions.get(params.sessionId)?.stop())
    .connect(
      acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
    );

  const signalled = new Promise((resolve) =>
    process.on("SIGTERM", resolve).on("SIGINT", resolve).on("SIGHUP", resolve),
  );
  await Promise.race([connection.closed, signalled]);
  await Promise.allSettled([
    sessions.closeAll(),
    ...[...served.values()].map(async (one) => (await one).closeServers()),
  ]);
}

// Each step leaves a whole request behind as garbage, which V8 would otherwise let pile up to twice the memory.
setFlagsFromString("--optimize-for-size");

// Standard output is the protocol's, and some SDKs print remarks.
globalThis.console = new Console(process.stderr);

try {
  const asked = settingsFromArguments(process.argv.slice(2));
  if (asked) await (asked.logsIn ? logIn : serve)(asked.settings);
  else process.stdout.write(USAGE);
  process.exit(0);
} catch (error) {
  process.stderr.write(`simmer-acp: ${messageOf(error)}\n`);
  process.exit(2);
}

import type { Connection } from "./connection.ts";
import { connectionFailure, unlessMisdelivered } from "./misdelivery.ts";

/** SDKs insist on a key and would look for one in the environment. They get this, and `fetch` gets the real one. */
export const PLACEHOLDER_KEY = "supplied-by-transport";

/** All other headers are dropped, because SDKs add some from the environment, meant for another host. */
const PROTOCOL_HEADERS = ["accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta"];

/** The most that a timer takes. The sender decides when to give up. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** Addresses of llama-server, which offers to keep a connection and closes it after a stream. Reusing one can fail. */
const closesConnections = new Set<string>();

/** The `fetch` behind every SDK: it alone decides which credentials leave the machine. */
export function transportFor(connection: Connection, cacheKey?: string): typeof fetch {
  const { preset, key, keyHeader, usesCloudSignIn, proxy, baseUrl } = connection;
  const affinity = ["x-session-affinity", "X-Session-Id", ...(preset.affinityHeaders ?? [])];
  const own = cacheKey ? affinity.map((name): [string, string] => [name, cacheKey]) : [];
  if (key) own.push([keyHeader, keyHeader === "authorization" ? `Bearer ${key}` : key]);
  return async (url, init) => {
    // A cloud's signature covers the SDK's other headers too.
    const fromSdk = [...new Headers(init?.headers)].filter(
      ([name]) => usesCloudSignIn || PROTOCOL_HEADERS.includes(name),
    );
    if (closesConnections.has(baseUrl)) fromSdk.push(["connection", "close"]);
    // Given a string, `fetch` copies it twice more, and the body is the whole conversation.
    const body = typeof init?.body === "string" ? Buffer.from(init.body) : init?.body;
    const send = proxy || preset.local ? (await import("./patient-fetch.ts")).patientFetch(proxy) : fetch;
    // A redirect would carry the key's header to wherever it points.
    const response = await send(url, { ...init, body, headers: [...fromSdk, ...own], redirect: "manual" }).catch(
      (error: unknown) => {
        throw init?.signal?.aborted ? error : connectionFailure(error, connection);
      },
    );
    if (response.headers.get("server") === "llama.cpp") closesConnections.add(baseUrl);
    return unlessMisdelivered(response, url instanceof Request ? url.url : String(url), init?.body);
  };
}

export interface SdkOptions {
  baseURL: string;
  fetch: typeof fetch;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
}

/** What Anthropic's and OpenAI's clients are all given. */
export const sdkOptions = (connection: Connection, cacheKey: string): SdkOptions => ({
  baseURL: connection.baseUrl,
  fetch: transportFor(connection, cacheKey),
  maxRetries: 0,
  timeout: NO_TIMEOUT_MS,
  logLevel: "off",
});

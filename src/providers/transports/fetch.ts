import type { Connection } from "./connection.ts";
import type { Dialect } from "../presets.ts";

/** SDKs insist on a key and would look for one in the environment. They get this, and `fetch` gets the real one. */
export const PLACEHOLDER_KEY = "supplied-by-transport";

/** All other headers are dropped, because SDKs add some from the environment, meant for another host. */
const PROTOCOL_HEADERS = ["accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta"];
const CLOUD_HEADERS = ["authorization", "x-goog-user-project"];

const KEY_HEADERS: Record<Dialect, (key: string) => [string, string]> = {
  anthropic: (key) => ["x-api-key", key],
  openai: (key) => ["authorization", `Bearer ${key}`],
  "openai-compatible": (key) => ["authorization", `Bearer ${key}`],
  gemini: (key) => ["x-goog-api-key", key],
  vertex: (key) => ["x-goog-api-key", key],
};

/** The `fetch` behind every SDK: it alone decides which credentials leave the machine. */
export function transportFor({ preset, key, cloud }: Connection, cacheKey?: string): typeof fetch {
  const passed = cloud ? [...PROTOCOL_HEADERS, ...CLOUD_HEADERS] : PROTOCOL_HEADERS;
  const affinity = ["x-session-affinity", "X-Session-Id", ...(preset.affinityHeaders ?? [])];
  const own = cacheKey ? affinity.map((name): [string, string] => [name, cacheKey]) : [];
  if (key) own.push(KEY_HEADERS[preset.dialect](key));
  return (url, init) => {
    const fromSdk = [...new Headers(init?.headers)].filter(([name]) => passed.includes(name));
    // Given a string, `fetch` copies it twice more, and the body is the whole conversation.
    const body = typeof init?.body === "string" ? Buffer.from(init.body) : init?.body;
    // A redirect would carry the key's header to wherever it points.
    return fetch(url, { ...init, body, headers: [...fromSdk, ...own], redirect: "error" });
  };
}

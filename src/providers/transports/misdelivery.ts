// A request that never reached a model: no connection was made, or something else answered.
import { causesOf, codeOf, messageOf } from "../../util/errors.ts";
import { opening } from "../../util/text.ts";
import { jsonIn, ProviderError, withoutPage } from "../errors.ts";
import { isLoopback, type Connection } from "./connection.ts";

const DETAIL_LENGTH = 200;

export function connectionFailure(error: unknown, { baseUrl, proxy }: Connection): ProviderError {
  const cause = causesOf(error).at(-1);
  const code = codeOf(cause) ?? "";
  const at = (url: string): string => `(${new URL(url).host}: ${opening(messageOf(cause) || code, DETAIL_LENGTH)})`;
  // undici gives a refused tunnel no code of its own.
  if (causesOf(error).some((one) => messageOf(one).includes("Proxy response (407)")))
    return new ProviderError("proxy", "(It wants a sign-in: 407.)");
  if (proxy && (code === "ECONNREFUSED" || code === "ENOTFOUND")) return new ProviderError("proxy", at(proxy));
  if (code === "ECONNREFUSED" && isLoopback(baseUrl)) return new ProviderError("notRunning", at(baseUrl));
  return new ProviderError(/CERT|_SSL_|_TLS_|SIGNATURE/.test(code) ? "badAddress" : "network", at(baseUrl));
}

const asksForStream = (url: string, body: unknown): boolean =>
  /stream[^/]*$/.test(new URL(url).pathname) ||
  (typeof body === "string" && (JSON.parse(body) as { stream?: unknown }).stream === true);

/** Throws for a redirect, and for a web page or a whole document that comes as a success. Asking again would mend none. */
export async function unlessMisdelivered(response: Response, url: string, body: unknown): Promise<Response> {
  const { status, headers } = response;
  const target = status >= 300 && status < 400 && headers.get("location");
  if (target) {
    const place = opening(target.replace(/[?#].*/, ""), DETAIL_LENGTH);
    throw new ProviderError("badAddress", `It redirects to ${place}, and a key follows no redirect.`);
  }
  if (!response.ok || !/json|html/.test(headers.get("content-type") ?? "")) return response;
  const text = await response.text();
  if (/^\s*</.test(text))
    throw new ProviderError(
      "noStream",
      `It sent a web page. (${opening(withoutPage(`<html ${text}`), DETAIL_LENGTH)})`,
    );
  // Some servers send a stream under the type of JSON.
  const document = /^\s*[{[]/.test(text) ? (jsonIn(text) as { error?: unknown } | undefined) : undefined;
  // The SDKs make their errors of a failing status.
  if (document?.error) return new Response(text, { status: statusIn(document.error), headers });
  if (document && asksForStream(url, body))
    throw new ProviderError("noStream", "It answered in one piece. Switch streaming on there.");
  return new Response(text || null, { status, headers });
}

function statusIn(error: unknown): number {
  const code = Number((error as { code?: unknown }).code);
  return code >= 400 && code < 600 ? code : 400;
}

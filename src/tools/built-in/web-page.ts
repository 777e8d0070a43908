import { convert } from "html-to-text";
import { MAX_PAGE_BYTES, megabytes } from "../../util/limits.ts";
import type { ToolContext } from "../tool.ts";

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 5;
const MAX_NESTING = 200;

async function bodyOf(response: Response): Promise<string> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      if ((size += chunk.length) > MAX_PAGE_BYTES)
        throw new Error(`The page is over the limit of ${megabytes(MAX_PAGE_BYTES)}.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(bounded)).text();
}

/** A redirect to another origin asks again, since the user approved only the first. */
export async function fetchPage(address: string, { permit, signal }: ToolContext): Promise<string> {
  let url = new URL(address);
  let approvedOrigin: string | undefined;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (url.origin !== approvedOrigin) await permit({ kind: "fetch", url: url.href });
    approvedOrigin = url.origin;
    const response = await fetch(url, {
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    const type = response.headers.get("content-type") ?? "text/plain";
    if (response.ok && /^text\/|json|xml|javascript/.test(type)) {
      const body = await bodyOf(response);
      const options = {
        wordwrap: false as const,
        limits: { maxDepth: MAX_NESTING },
        selectors: [{ selector: "img", format: "skip" }],
      };
      return type.includes("html") ? convert(body, options) : body;
    }
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (response.ok || !location)
      throw new Error(`${url.href} answered ${response.ok ? `with ${type}, which is not text` : response.status}.`);
    url = new URL(location, url);
  }
  throw new Error(`${address} redirects more than ${MAX_REDIRECTS} times.`);
}

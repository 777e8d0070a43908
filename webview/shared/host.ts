import type { Intent } from "../../src/presenter/intent.ts";

interface EditorApi {
  postMessage: (message: { intent: Intent; conversation: string | undefined }) => void;
  getState: () => unknown;
  setState: (state: unknown) => void;
}

declare function acquireVsCodeApi(): EditorApi;

const api = acquireVsCodeApi();

export const { getState, setState } = api;

let shown: string | undefined;

/** From now on, this page's intents are about that conversation. */
export function speakOf(conversation: string): void {
  shown = conversation;
}

export function post(intent: Intent, conversation: string | undefined = shown): void {
  api.postMessage({ intent, conversation });
}

export function runCommand(name: string, conversation?: string): void {
  post({ type: "command", name }, conversation);
}

/** For `onClick`. The second half of a double click asks for nothing. */
export const posting =
  (intent: Intent, conversation?: string) =>
  ({ detail }: MouseEvent): void => {
    if (detail < 2) post(intent, conversation);
  };

export const running = (name: string, conversation?: string): ((event: MouseEvent) => void) =>
  posting({ type: "command", name }, conversation);

/** The host sends nothing until it hears that the page is listening. */
export function listen(onMessage: (message: never) => void): void {
  window.addEventListener("message", ({ data }) => {
    onMessage(data as never);
  });
  post({ type: "ready" });
}

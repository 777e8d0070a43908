import type { Intent } from "../../src/presenter/intent.ts";

interface EditorApi {
  postMessage: (message: Intent) => void;
  getState: () => unknown;
  setState: (state: unknown) => void;
}

declare function acquireVsCodeApi(): EditorApi;

const api = acquireVsCodeApi();

export const { postMessage: post, getState, setState } = api;

export function runCommand(name: string): void {
  post({ type: "command", name });
}

/** The host sends nothing until it hears that the page is listening. */
export function listen(onMessage: (message: never) => void): void {
  window.addEventListener("message", ({ data }) => {
    onMessage(data as never);
  });
  post({ type: "ready" });
}

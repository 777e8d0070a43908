// What each message from a view does.
import * as vscode from "vscode";
import { addFiles, send, suggest, takeBack } from "./actions/composing.ts";
import { openFile, openRecord, showChange } from "./actions/opening.ts";
import { resend, rewind } from "./actions/rewinding.ts";
import type { App } from "./app.ts";
import type { Intent } from "../../presenter/intent.ts";

type Handled = Exclude<Intent, { type: "ready" }>;
type Handlers = { [Type in Handled["type"]]: (app: App, intent: Extract<Handled, { type: Type }>) => unknown };

const HANDLERS: Handlers = {
  command: (app, { name }) => app.runCommand(`simmer.${name}`, undefined),
  send: (app, { draft, keepsFullContext }) => send(app, draft, keepsFullContext),
  suggest: (app, { trigger, query }) => suggest(app, trigger, query),
  drop: (app, { uris }) =>
    addFiles(
      app,
      uris.map((uri) => vscode.Uri.parse(uri)),
    ),
  takeBack: (app, { queued }) => takeBack(app, queued),
  answer: ({ session }, { question, answer }) => {
    session.approvals.answer(question, answer);
  },
  review: ({ session }, { question }) => session.approvals.review(question),
  mode: ({ session }, { mode }) => session.conversation.append({ type: "mode", mode }),
  pin: ({ session }, { message, pinned }) => session.conversation.append({ type: "pin", message, pinned }),
  rewind: (app, { message }) => rewind(app, message),
  resend: (app, { message, text }) => resend(app, message, text),
  stopJob: ({ session }, { job }) => session.agent.engine.jobs.get(job).stop(),
  page: ({ session, chat }, { start, end }) => {
    chat.post({ type: "page", page: session.transcript.page(start, end) });
  },
  async reveal({ session, chat }, { record }) {
    await vscode.commands.executeCommand("simmer.chat.focus");
    chat.post({ type: "reveal", ...session.transcript.around(record) });
  },
  openFile: (app, { path, line }) => openFile(app, path, line),
  openRecord: (app, { record }) => openRecord(app, record),
  showChange: (app, { path, record }) => showChange(app, path, record),
};

export function handleIntent(app: App, intent: Handled): unknown {
  return (HANDLERS[intent.type] as (app: App, intent: Handled) => unknown)(app, intent);
}

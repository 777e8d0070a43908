// What each message from a view does.
import * as vscode from "vscode";
import type { Intent } from "../../presenter/intent.ts";
import { addFiles, send, suggest } from "./actions/composing.ts";
import { openConversation } from "./actions/conversations.ts";
import { openFile, openJob, openRecord } from "./actions/opening.ts";
import { revert, reviewTurn, showChange, showConflict } from "./actions/review.ts";
import type { Ui } from "./actions/ui.ts";
import { closeWaysForm, compare, keepWay, openWaysForm, startWays } from "./actions/ways.ts";
import { runCommand, showMenu } from "./commands.ts";

type Handled = Exclude<Intent, { type: "ready" }>;
type Handlers = { [Type in Handled["type"]]: (ui: Ui, intent: Extract<Handled, { type: Type }>) => unknown };

const HANDLERS: Handlers = {
  command: (ui, { name }) => runCommand(ui, `simmer.${name}`, undefined),
  send: (ui, { draft }) => send(ui, draft),
  draft: ({ chat }, { change }) => {
    if (chat.session.log.writable) chat.draft.update(change);
  },
  focused: ({ chat, chats }) => {
    chats.focus(chat);
  },
  menu: showMenu,
  async subagentPage({ chat }, { name, count }) {
    chat.post({ type: "subagentPage", name, page: await chat.presenter.subagentPage(name, count) });
  },
  reviewTurn: (ui, { from, to }) => reviewTurn(ui, from, to),
  revert: (ui, { path, since }) => revert(ui, path, since),
  showConflict: (ui, { name }) => showConflict(ui, name),
  openWaysForm: (ui, { before }) => openWaysForm(ui, before),
  closeWaysForm,
  startWays,
  compare: (ui, { record }) => compare(ui, record),
  keepWay,
  keepFullContext: ({ chat }, { isKept }) => {
    chat.session.keepFullContext(isKept);
  },
  suggest: (ui, { trigger, query }) => suggest(ui, trigger, query),
  drop: (ui, { uris }) =>
    addFiles(
      ui,
      uris.map((uri) => vscode.Uri.parse(uri)),
    ),
  takeBack: ({ chat }, { queued }) => {
    chat.session.withdraw(queued);
  },
  answer: ({ chat }, { question, answer }) => {
    chat.presenter.questions.answer(question, answer);
  },
  answerRewind: ({ chat }, { question, choice }) => {
    chat.presenter.questions.answerRewind(question, choice);
  },
  review: ({ chat }, { question }) => {
    chat.presenter.questions.review(question);
  },
  mode: ({ chat }, { mode }) => {
    chat.session.setMode(mode);
  },
  pin: ({ chat }, { message, pinned }) => {
    chat.session.pin(message, pinned);
  },
  rewind: ({ chat }, { message }) => chat.session.rewind(message),
  resend: ({ chat }, { message, text }) => chat.work(chat.session.resend(message, text)),
  carryOut: ({ chat }, { mode }) => chat.work(chat.session.carryOutPlan(mode)),
  openJob: (ui, { job }) => openJob(ui, job),
  stopJob: ({ chat }, { job }) => chat.session.stopJob(job),
  page: ({ chat }, { start, end }) => {
    chat.post({ type: "page", page: chat.presenter.transcript.page(start, end) });
  },
  reveal: ({ chat, views }, { record }) =>
    views.reveal(chat, { type: "reveal", ...chat.presenter.transcript.around(record) }),
  openFile: (ui, { path, line }) => openFile(ui, path, line),
  openConversation: (ui, { id }) => openConversation(ui, id),
  showPeriod: ({ spending }, { days, timeZone }) => {
    spending.showPeriod({ days, timeZone });
  },
  async useRetention({ editor, spending }, { retention }) {
    await editor.settings.update("cache.retention", retention);
    spending.show();
  },
  readClaudeCode: ({ spending }) => spending.readClaudeCode(),
  chartClaudeCode: ({ spending }, { row }) => {
    spending.chartClaudeCode(row);
  },
  openRecord: (ui, { record, subagent }) => openRecord(ui, record, subagent),
  showChange,
};

export function handleIntent(ui: Ui, intent: Handled): unknown {
  return (HANDLERS[intent.type] as (ui: Ui, intent: Handled) => unknown)(ui, intent);
}

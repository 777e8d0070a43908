// What the host tells the chat view. Types only: the webview imports this file.
import type { ChangeKind } from "../log/changes.ts";
import type { Mode, Todo } from "../log/content.ts";
import type { Draft } from "../log/draft.ts";
import type { RecordOf } from "../log/records.ts";
import type { Activity } from "../session/session.ts";
import type { Question } from "../tools/approval/rules.ts";
import type { ToolKind } from "../tools/tool.ts";
import type { LeftFile } from "../workspace/rewind/file-rewind.ts";
import type { Glance } from "./glance.ts";
import type { Notice } from "./notices.ts";
import type { Patch } from "./patch.ts";
import type { RewindCard } from "./rewind-card.ts";

export type { Draft };

export interface ChangedFile {
  path: string;
  name: string;
  kind: ChangeKind;
  /** Blobs, for a side that is a file. */
  before: string | undefined;
  after: string | undefined;
}

export interface UserRow {
  kind: "user";
  text: string;
  /** The text is too long to show whole. */
  cut: boolean;
  attachments: string[];
  images: string[];
  pinned: boolean;
}

export interface ReplyRow {
  kind: "reply";
  thinking: string;
  text: string;
  stopped: boolean;
}

export interface SubagentView {
  /** Of its log. */
  name: string;
  number: number;
  state: RecordOf<"subagent">["state"] | "needsYou";
  /** What its request is waiting for. */
  wait: string | undefined;
  usd: number | undefined;
}

export interface ToolRow {
  kind: "tool";
  toolKind: ToolKind;
  label: string;
  subject: string;
  state: "running" | "done" | "failed" | "denied" | "cancelled" | "skipped" | "background";
  output: string;
  result: number | undefined;
  changes: ChangedFile[];
  images: string[];
  subagent: SubagentView | undefined;
}

/** The first of some changed files, and how many there are. */
export interface FileList {
  files: ChangedFile[];
  count: number;
}

/** What a turn changed: the records from `from` to before `to`. */
export interface ChangesRow extends FileList {
  kind: "changes";
  from: number;
  to: number;
}

export interface AppliedRow extends Notice, Pick<RecordOf<"applied">, "marked" | "left"> {
  kind: "applied";
  files: ChangedFile[];
}

export interface WaysRow {
  kind: "ways";
  instructions: string[];
}

export interface CompactionRow extends Pick<RecordOf<"summary">, "route" | "text"> {
  kind: "compaction";
  /** Why it was not simply forked. */
  reason: string | undefined;
  /** What the summary was billed. */
  usd: number | undefined;
  tokensBefore: number;
  tokensAfter: number;
}

export interface NoticeRow extends Notice {
  kind: "notice";
}

export interface RewindReportRow extends Notice {
  kind: "rewindReport";
  /** The first of each list. */
  restored: string[];
  deleted: string[];
  left: LeftFile[];
  /** How many files the lists leave out. */
  unlisted: number;
}

export interface JobEndRow extends Notice {
  kind: "jobEnd";
  lastLines: string;
}

export type RowBody =
  | ChangesRow
  | AppliedRow
  | WaysRow
  | JobEndRow
  | RewindReportRow
  | UserRow
  | ReplyRow
  | ToolRow
  | CompactionRow
  | NoticeRow;

/** `index` is its place in the whole transcript, and `record` the log record that it shows. */
export type Row<Body extends RowBody = RowBody> = Body & { index: number; record: number; rewound: boolean };

export interface Page {
  rows: Row[];
  total: number;
}

export interface TranscriptChanges extends Page {
  /** What has streamed since the last update. With `restart` it replaces what came before. */
  stream: { restart: boolean; thinking: string; text: string };
  /** After a rewind or its undoing: all the ranges of records that are now rewound. */
  rewound?: [from: number, to: number][];
}

export interface ApprovalView extends Omit<Question, "diff" | "callId" | "rules"> {
  id: string;
  /** The label of "always allow", where that is offered. */
  always: string | undefined;
  patch?: Patch;
}

export interface RewindView extends RewindCard {
  id: string;
  kind: "rewind";
}

export type QuestionView = ApprovalView | RewindView;

export interface Banner {
  text: string;
  level: "info" | "warning";
  action?: { label: string; command: string };
}

export interface WaysForm {
  /** The message in whose place the ways go. */
  before: number | undefined;
  /** What the first way's instruction starts as. */
  text: string;
  isStarting: boolean;
}

export interface ChatStatus {
  banners: Banner[];
  readOnly: boolean;
  activity: Activity | undefined;
  summarising: boolean;
  wait: string | undefined;
  canContinue: boolean;
  hasPlan: boolean;
  model: string;
  /** Undefined where the model has no efforts. */
  effort: string | undefined;
  mode: Mode;
  questions: QuestionView[];
  queue: { id: number; text: string }[];
  todos: readonly Todo[];
  changes: FileList;
  worktree: { name: string; isWay: boolean } | undefined;
  /** While the user fills in "Try it several ways". The price is for two ways, and then for three. */
  ways: (WaysForm & { prices: string[] }) | undefined;
  jobs: { id: number; command: string }[];
  undoableCheckpoint: number | undefined;
  undoableRewind: number | undefined;
  /** Context size, hit rate and cost, in a line. */
  usage: string | undefined;
  /** What the next message costs, once the cache is cold. */
  cold: { text: string; fullContext: string | undefined; keepsFullContext: boolean } | undefined;
}

export interface Suggestion {
  insert: string;
  label: string;
  detail: string;
  icon: string;
}

export type ChatMessage =
  | {
      type: "reset";
      conversation: string;
      isTab: boolean;
      imageFolder: string;
      page: Page;
      status: ChatStatus;
      draft: Draft;
    }
  | { type: "list"; conversations: Glance[] }
  | { type: "subagentPage"; name: string; page: Page }
  | { type: "update"; changes: TranscriptChanges | undefined; status: ChatStatus | undefined }
  | { type: "page"; page: Page }
  | { type: "reveal"; page: Page; index: number }
  /** With an error, it is a message that could not be sent. */
  | { type: "compose"; draft: Draft; error?: string }
  | { type: "suggestions"; query: string; items: Suggestion[] }
  | { type: "focus" };

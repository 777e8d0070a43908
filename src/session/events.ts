import type { LogRecord } from "../log/records.ts";
import type { Delta } from "../providers/formats/wire.ts";
import type { Wait } from "../request/waiting.ts";
import type { Submission } from "./input.ts";

export type SessionEvent =
  | { type: "recorded"; record: LogRecord }
  /** A piece of the reply that is under way. */
  | { type: "streamed"; delta: Delta }
  /** A piece of a running call's output. */
  | { type: "printed"; callId: string; text: string }
  /** A request waits for the provider or for its next attempt, or with undefined, the wait is over. */
  | { type: "waiting"; wait: Wait | undefined }
  | { type: "subagent"; callId: string; name: string; event: SubagentEvent }
  /** A message is the user's again, to change or send anew. */
  | { type: "messageReturned"; message: Submission }
  | { type: "activityChanged" | "summaryChanged" | "jobsChanged" };

/** `asking`: how many of its questions wait for the user. */
export type SubagentEvent = SessionEvent | { type: "asking"; count: number };

export type Emit = (event: SessionEvent) => void;

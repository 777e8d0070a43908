import { Ledger } from "../cache/ledger.ts";
import type { Services } from "../session/host.ts";
import type { Submission } from "../session/input.ts";
import type { Session } from "../session/session.ts";
import { imageMime } from "../tools/images.ts";
import type { Draft, Page, WaysForm } from "./chat-protocol.ts";
import type { Questions } from "./questions.ts";
import { asSubagentRow } from "./rows.ts";
import { Transcript } from "./transcript.ts";

/** What only the host knows, and the views show. */
export interface WindowState {
  /** The `simmer.banner` setting. */
  banner: string;
  settingsProblem: string | undefined;
  /** Settings that bear on the bill, which the workspace sets otherwise than the user, with their values. */
  costSettings: string[];
  lacksKey: (provider: string) => boolean;
  unapprovedServers: number;
  /** The names of those that cannot start. */
  troubledServers: string[];
}

/** One session, with what the views derive from it. */
export class Presenter {
  readonly ledger: Ledger;
  readonly transcript: Transcript;
  readonly services: Services;
  /** Set while "Try it several ways" is open. */
  waysForm: WaysForm | undefined;

  constructor(
    readonly session: Session,
    readonly questions: Questions,
  ) {
    const { log, services } = session;
    this.services = services;
    this.ledger = new Ledger(log.records, log.inheritedThrough);
    this.transcript = new Transcript(log, services);
    session.on((event) => {
      if (event.type === "recorded") this.ledger.apply(event.record);
      this.transcript.show(event);
    });
  }

  /** A subagent's last rows. */
  async subagentPage(name: string, count: number): Promise<Page> {
    const { session, services, transcript } = this;
    const own =
      transcript.ofRunningSubagent(name) ?? Transcript.ofSubagent(await session.subagentRecords(name), services);
    const { rows, total } = own.lastRows(count);
    return { rows: rows.map(asSubagentRow), total };
  }
}

export const draftOf = ({ text, attachments = [], images = [] }: Submission): Draft => ({
  text,
  attachments: [...attachments],
  images: images.map((bytes) => `data:${imageMime(bytes)};base64,${Buffer.from(bytes).toString("base64")}`),
});

export const submissionFrom = ({ text, attachments, images }: Draft): Submission => ({
  text,
  attachments,
  images: images.map((url) => Buffer.from(url.slice(url.indexOf(",") + 1), "base64")),
});

// The user behind a client of the protocol. Every question is a permission request.
import { randomUUID } from "node:crypto";
import * as acp from "@agentclientprotocol/sdk";
import { alwaysLabel } from "../../presenter/questions.ts";
import { doubtfulGroups, rewindCardOf, sureGroup, type FileGroup } from "../../presenter/rewind-card.ts";
import {
  CHANGED_BY_OTHERS,
  type Answer,
  type OfferedFile,
  type Question,
  type RewindChoice,
  type RewindOffer,
  type User,
} from "../../session/index.ts";
import { unlessAborted } from "../../util/async.ts";
import { andMore } from "../../util/format.ts";
import { readable } from "../../util/text.ts";
import { aside, leftListing, listing, onOneLine, textContent } from "./updates.ts";

/** Up to this many doubtful files get a question each. */
const FEW_FILES = 5;
const NAMES_IN_TITLE = 10;

type Option = [id: string, name: string, kind: acp.PermissionOptionKind];

const ONE_BY_ONE: Option = ["each", "Choose file by file", "allow_once"];

const SWITCH_TO_AUTO: Option = ["auto", "Switch to Auto: edits and sandboxed commands run unasked", "allow_once"];

const IN_WORDS: Option = ["words", "Answer in my next message", "reject_once"];

const CANCEL: Option = ["cancel", "Cancel the rewind", "reject_once"];

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

const fileLines = (files: readonly OfferedFile[]): string[] => files.map(({ action, name }) => `${action} ${name}`);

function namesOf(files: readonly OfferedFile[]): string {
  const more = andMore(files, NAMES_IN_TITLE);
  return [...fileLines(files.slice(0, NAMES_IN_TITLE)), ...more].map(onOneLine).join(", ");
}

/** Files that others have changed since are asked about only file by file: a client may allow everything unseen. */
function overviewOf(offer: RewindOffer): string {
  const groups = [sureGroup(offer), ...doubtfulGroups(offer)].filter(({ files }) => files.length > 0);
  const left = [...offer.contested.map(({ name }) => ({ name, why: CHANGED_BY_OTHERS })), ...offer.left];
  return [
    ...groups.map(({ heading, files }) => listing(`${heading}:`, fileLines(files))),
    ...(left.length > 0 ? [leftListing(left)] : []),
    ...(offer.stops.length > 0 ? [listing("Jobs that stop:", offer.stops)] : []),
  ].join("\n\n");
}

/** The user has cancelled the whole rewind. */
class Dismissed extends Error {}

export class ClientUser implements User {
  constructor(
    private readonly client: acp.AgentContext,
    private readonly sessionId: () => string,
  ) {}

  tell(...updates: acp.SessionUpdate[]): void {
    const sessionId = this.sessionId();
    // It fails only once the client has gone, which ends the process.
    for (const update of updates)
      this.client.notify(acp.methods.client.session.update, { sessionId, update }).catch(() => undefined);
  }

  async approve(question: Question, signal: AbortSignal): Promise<Answer> {
    const { kind, title, detail, warning, reason, diff, offersAuto, callId = randomUUID() } = question;
    if (kind === "choice") return this.choose(question, callId, signal);
    const texts = [warning, reason && `The model's reason: ${reason}`, detail];
    const content: acp.ToolCallContent[] = texts.flatMap((text) => (text ? [textContent(text)] : []));
    if (diff) content.push({ type: "diff", path: diff.path, oldText: diff.before, newText: diff.after });
    const always = alwaysLabel(question);
    const options: Option[] = [
      ["allow", kind === "continue" ? "Continue" : "Allow", "allow_once"],
      ...(always ? [["always", always, "allow_always"] satisfies Option] : []),
      ["reject", kind === "continue" ? "Pause" : "Reject", "reject_once"],
      ...(offersAuto ? [SWITCH_TO_AUTO] : []),
    ];
    // Some clients show nothing but the title.
    const shownTitle = kind === "command" ? `${reason || question.folder ? `${title}: ` : ""}${detail ?? ""}` : title;
    const chosen = await this.request({ toolCallId: callId, title: shownTitle, content }, options, signal);
    return chosen === "allow" || chosen === "always"
      ? { allowed: true, always: chosen === "always" }
      : { allowed: false, switchesToAuto: chosen === "auto" };
  }

  async chooseRewind(offer: RewindOffer, signal: AbortSignal): Promise<RewindChoice | undefined> {
    const { title, groups } = rewindCardOf(offer);
    this.tell(aside(overviewOf(offer)));
    try {
      const scope = await this.chooseScope(offer, title, signal);
      if (scope === "conversation") return { conversation: true, paths: [] };
      const paths = scope === "each" ? [] : offer.sure.map(({ path }) => path);
      const asked = scope === "each" ? groups : doubtfulGroups(offer);
      for (const group of asked) paths.push(...(await this.chooseFiles(group, scope === "each", signal)));
      return { conversation: scope !== "files", paths };
    } catch (error) {
      if (!(error instanceof Dismissed)) throw error;
      this.tell(aside("Nothing was rewound."));
      return undefined;
    }
  }

  /** The protocol has no place for words, so those come as the next prompt. */
  private async choose({ title, options = [] }: Question, toolCallId: string, signal: AbortSignal): Promise<Answer> {
    const offered = options.map((text, index): Option => [String(index), text, "allow_once"]);
    const chosen =
      options.length > 0 ? await this.request({ toolCallId, title }, [...offered, IN_WORDS], signal) : undefined;
    const text = options[Number(chosen)];
    if (text === undefined && !signal.aborted) this.tell(aside(title));
    return text === undefined ? { allowed: false } : { allowed: true, text };
  }

  /** With only doubtful files, which get questions of their own, the command itself was the answer. */
  private async chooseScope(offer: RewindOffer, title: string, signal: AbortSignal): Promise<string> {
    if (offer.sure.length + offer.contested.length === 0 && !(offer.purpose === "undo" && offer.turns > 0))
      return "allow";
    const options: Option[] = [
      ["allow", offer.purpose === "undo" ? "Undo" : "Rewind", "allow_once"],
      ["reject", "Cancel", "reject_once"],
      ["conversation", "Conversation only", "reject_once"],
      ["files", "Files only", "allow_once"],
      ONE_BY_ONE,
    ];
    const scope = await this.askAbout(title, sureGroup(offer), options, signal);
    if (scope === "reject") throw new Dismissed();
    return scope;
  }

  private async chooseFiles(group: FileGroup, oneByOne: boolean, signal: AbortSignal): Promise<string[]> {
    const { files, heading } = group;
    if (files.length > 1 && (oneByOne || files.length <= FEW_FILES)) {
      const chosen: string[] = [];
      for (const file of files) chosen.push(...(await this.chooseFiles({ ...group, files: [file] }, true, signal)));
      return chosen;
    }
    const options: Option[] =
      files.length > 1
        ? [["allow", "Take all back", "allow_once"], ["reject", "Keep all as they are", "reject_once"], ONE_BY_ONE]
        : [
            ["allow", `${capitalised(files[0]?.action ?? "")} it`, "allow_once"],
            ["reject", "Keep it as it is", "reject_once"],
          ];
    const answer = await this.askAbout(
      `${heading}. Take ${files.length > 1 ? "these" : "this"} back?`,
      group,
      [...options, CANCEL],
      signal,
    );
    if (answer === "cancel") throw new Dismissed();
    if (answer === "each") return this.chooseFiles(group, true, signal);
    return answer === "allow" ? files.map(({ path }) => path) : [];
  }

  private async askAbout(
    question: string,
    { heading, doubt, files }: FileGroup,
    options: Option[],
    signal: AbortSignal,
  ): Promise<string> {
    const toolCall: acp.ToolCallUpdate = {
      toolCallId: randomUUID(),
      kind: "edit",
      // Some clients show nothing but the title.
      title: `${onOneLine(question)} ${namesOf(files)}`.trim(),
      content: [doubt ?? "", files.length > 0 ? listing(`${heading}:`, fileLines(files)) : ""]
        .filter(Boolean)
        .map(textContent),
      locations: files.map(({ path }) => ({ path: readable(path) })),
    };
    const chosen = await this.request(toolCall, options, signal);
    if (chosen === undefined) throw new Dismissed();
    return chosen;
  }

  /** The id of the option that was chosen, if one was. */
  private async request(
    toolCall: acp.ToolCallUpdate,
    options: readonly Option[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const asking: Promise<acp.RequestPermissionResponse> = this.client.request(
      acp.methods.client.session.requestPermission,
      {
        sessionId: this.sessionId(),
        toolCall,
        options: options.map(([optionId, name, kind]) => ({ optionId, name, kind })),
      },
    );
    const outcome = (await unlessAborted(asking, signal))?.outcome;
    return outcome?.outcome === "selected" ? options.find(([id]) => id === outcome.optionId)?.[0] : undefined;
  }
}

// The files' part of a rewind: an offer that names each file, and then what the user chose of it.
import { existsSync } from "node:fs";
import { isFolderChange, sameVersion, type FileChange, type Version } from "../../log/changes.ts";
import { pacer } from "../../util/async.ts";
import { listAt, memoised } from "../../util/collections.ts";
import { sha256 } from "../../util/text.ts";
import { possibleOriginals } from "../copies.ts";
import { exactStatsOf, identityOnDisk, versionAt } from "../disk.ts";
import type { Journal } from "../journal.ts";
import { foldersAbove } from "../paths.ts";
import { namesOnDisk, onDisk } from "../raw-names.ts";
import type { Workspace } from "../workspace.ts";
import { CHANGED_BY_OTHERS, identityIn, Planner, type Plan, type Step, type Survey, type Wishes } from "./plan.ts";
import { restore } from "./restore.ts";

export interface OfferedFile {
  path: string;
  name: string;
  action: "restore" | "delete" | "recreate";
}

export interface LeftFile {
  name: string;
  why: string;
}

export interface FileOffer {
  /** Only the agent has changed these. */
  sure: OfferedFile[];
  /** These changed while a command ran, so another program may have done it. */
  doubtful: { during: string | undefined; files: OfferedFile[] }[];
  /** Somebody else has changed these after the agent did, and restoring one overwrites that. */
  contested: OfferedFile[];
  left: LeftFile[];
}

export interface FileOutcome {
  restored: string[];
  deleted: string[];
  left: LeftFile[];
}

const CHANGED_SINCE_OFFER = "it changed after the list was made";
const NO_WISHES: Wishes = { kept: new Map(), overwritten: new Set() };

/** A folder that only comes or goes. Where its files are named, it follows them and needs no word of its own. */
const comesOrGoes = ({ current, target }: Step): boolean =>
  isFolderChange({ before: current, after: target }) && !(current && target);

/** Something without a copy is known by its identity alone. */
function stillThere(last: FileChange | undefined): Version | undefined {
  const identity = identityIn(last?.after);
  const stats = last && identity && existsSync(onDisk(last.path)) ? exactStatsOf(last.path) : undefined;
  return stats && identityOnDisk(stats) === identity ? last?.after : undefined;
}

export class FileRewind {
  private offered = new Map<string, Step>();
  private countAtOffer = 0;
  private contested = new Set<string>();
  private reasons: ReadonlyMap<string, string> = new Map();

  /** It takes back the journal's changes from record `since` on. */
  constructor(
    private readonly workspace: Workspace,
    private readonly journal: Journal,
    private readonly since: number,
  ) {}

  async offer(): Promise<FileOffer> {
    await this.workspace.flush();
    this.countAtOffer = this.journal.count;
    const survey = await this.survey();
    const safe = await this.plan(survey, NO_WISHES);
    const others = [...safe.left].flatMap(([path, why]) =>
      why === CHANGED_BY_OTHERS && !safe.steps.has(path) ? path : [],
    );
    const forced = others.length > 0 ? await this.plan(survey, { ...NO_WISHES, overwritten: new Set(others) }) : safe;
    this.contested = new Set(others.filter((path) => forced.steps.has(path)));
    this.offered = new Map([...[...forced.steps].filter(([path]) => this.contested.has(path)), ...safe.steps]);
    this.reasons = safe.left;

    const offer: FileOffer = { sure: [], doubtful: [], contested: [], left: [] };
    const doubtful = new Map<string | undefined, OfferedFile[]>();
    for (const step of this.named(this.offered)) {
      const doubt = step.undone.findLast(({ by }) => by === "unknown");
      const group = this.contested.has(step.path)
        ? offer.contested
        : doubt
          ? listAt(doubtful, doubt.during)
          : offer.sure;
      const action = step.target ? (step.current ? "restore" : "recreate") : "delete";
      group.push({ path: step.path, name: this.nameOf(step.path, step.target ?? step.current), action });
    }
    offer.doubtful = [...doubtful].map(([during, files]) => ({ during, files }));
    offer.left = this.leftFiles(safe, survey, (path) => !this.contested.has(path));
    return offer;
  }

  /** Something has changed since the offer was made. */
  async isOutdated(): Promise<boolean> {
    await this.workspace.flush();
    return this.journal.count !== this.countAtOffer;
  }

  /** Restores the chosen paths, if they are still as they were offered. What it overwrites is journalled first. */
  async apply(chosen: ReadonlySet<string>): Promise<FileOutcome> {
    const paths = [...foldersAbove(this.offered.keys()), ...this.offered.keys()];
    const { plan, survey } = await this.workspace.changing(paths, () => this.carryOut(chosen));
    const done = this.named(plan.steps);
    return {
      restored: done.flatMap(({ path, target }) => (target ? this.nameOf(path, target) : [])),
      deleted: done.flatMap(({ path, current, target }) => (target ? [] : this.nameOf(path, current))),
      left: this.leftFiles(plan, survey, () => true),
    };
  }

  private async carryOut(chosen: ReadonlySet<string>): Promise<{ plan: Plan; survey: Survey; changes: FileChange[] }> {
    const { workspace, journal } = this;
    const survey = await this.survey();
    const wishes = this.wishesFor(chosen, survey);
    const plan = await this.plan(survey, wishes);
    const steps = [...plan.steps.values()];
    const changes = await this.keepCurrent(steps);
    if (changes.length === 0) return { plan, survey, changes };
    const record = journal.add({ by: "rewind", changes });
    const failures = await restore(steps, journal.blobs, workspace.documents);
    if (failures.size === 0) return { plan, survey, changes };

    // Whatever counted on a path that failed goes back to how it was found.
    const safer = await this.plan(survey, { ...wishes, kept: new Map([...wishes.kept, ...failures]) });
    const withdrawn = steps.filter(
      ({ path, target }) => !safer.steps.has(path) || !sameVersion(safer.steps.get(path)?.target, target),
    );
    const backAgain = withdrawn.map((step) => ({ ...step, current: step.target, target: step.current }));
    await restore(backAgain, journal.blobs, workspace.documents);
    for (const { path } of withdrawn) safer.steps.delete(path);
    journal.retract(
      record,
      changes.filter(({ path }) => !safer.steps.has(path)),
    );
    return { plan: safer, survey, changes: changes.filter(({ path }) => safer.steps.has(path)) };
  }

  private wishesFor(chosen: ReadonlySet<string>, survey: Survey): Wishes {
    const named = new Set(this.named(this.offered).map(({ path }) => path));
    const followed = foldersAbove(chosen);
    const kept = new Map<string, string>();
    const overwritten = new Set<string>();
    for (const path of survey.histories.keys()) {
      const step = this.offered.get(path);
      const isWanted = chosen.has(path) || (!named.has(path) && followed.has(path));
      if (!step) kept.set(path, this.reasons.get(path) ?? CHANGED_SINCE_OFFER);
      else if (!sameVersion(step.current, survey.versionAt(path))) kept.set(path, CHANGED_SINCE_OFFER);
      else if (!isWanted) kept.set(path, "it was not chosen");
      else if (this.contested.has(path)) overwritten.add(path);
    }
    return { kept, overwritten };
  }

  private async keepCurrent(steps: readonly Step[]): Promise<FileChange[]> {
    const { blobs } = this.journal;
    const pace = pacer();
    for (const { path, current, unsaved } of steps) {
      await pace();
      if (current?.type !== "file" || blobs.has(current.hash)) continue;
      if (unsaved) blobs.put((await this.workspace.documents.unsavedText(path))?.text ?? "");
      else versionAt(path, (bytes) => blobs.put(bytes));
    }
    return steps.map(({ path, current, target, undone, unsaved }) => ({
      path,
      before: current,
      after: target,
      undoes: undone.at(-1)?.record,
      ...(unsaved && { unsaved, onDisk: versionAt(path) }),
    }));
  }

  private async survey(): Promise<Survey> {
    const { journal, workspace } = this;
    const histories = journal.historySince(this.since);
    const unsaved = new Map<string, Version>();
    for (const path of histories.keys()) {
      const open = await workspace.documents.unsavedText(path);
      if (open) unsaved.set(path, { type: "file", hash: sha256(open.text) });
      // No change in the journal matches this, so the path is left.
      else if (workspace.documents.hasOtherUnsavedChanges(path)) unsaved.set(path, { type: "file", hash: "" });
    }
    const namesIn = (folder: string): string[] => {
      try {
        return namesOnDisk(folder);
      } catch {
        // Removing it fails later, if it is not empty.
        return [];
      }
    };
    return {
      histories,
      unsaved: new Set(unsaved.keys()),
      versionAt: memoised(
        (path: string) => unsaved.get(path) ?? stillThere(histories.get(path)?.at(-1)) ?? versionAt(path),
      ),
      namesIn: memoised(namesIn),
      hasCopy: (hash) => journal.blobs.has(hash),
      originalsOf: ({ path, during }) => possibleOriginals(path, during, workspace.paths.cwd),
    };
  }

  private plan(survey: Survey, wishes: Wishes): Promise<Plan> {
    return new Planner(survey, wishes, (path) => this.workspace.paths.nameOf(path)).plan();
  }

  private named(steps: ReadonlyMap<string, Step>): Step[] {
    const parents = foldersAbove(steps.keys());
    return [...steps.values()].filter((step) => !(comesOrGoes(step) && parents.has(step.path)));
  }

  private leftFiles({ left, steps }: Plan, survey: Survey, isWanted: (path: string) => boolean): LeftFile[] {
    const parents = foldersAbove(left.keys());
    return [...left]
      .filter(([path]) => isWanted(path) && !(parents.has(path) && survey.histories.get(path)?.every(isFolderChange)))
      .map(([path, why]) => ({
        name: this.nameOf(path, survey.versionAt(path)),
        why: steps.has(path) ? `its earlier changes stay, since ${why}` : why,
      }));
  }

  private nameOf(path: string, version: Version | undefined): string {
    return this.workspace.paths.nameOf(path) + (version?.type === "folder" ? "/" : "");
  }
}

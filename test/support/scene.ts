import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Rig, writeFiles, type RigOptions } from "../../simulator/rig.ts";
import { prose } from "../../simulator/samples.ts";
import { Ledger } from "../../src/cache/ledger.ts";
import { ModelRegistry } from "../../src/providers/registry.ts";
import { audit, logsIn, recordsIn } from "./audit.ts";
import { afterTest } from "./hooks.ts";

export const MINUTE = 60_000;
export const SUMMARY = { text: "<summary>The work so far, in brief.</summary>" };

export const call = (name, input) => ({ name, input });
export const calling = (name, input) => ({ calls: [call(name, input)] });
export const reading = (path) => calling("read", { path });
export const running = (command, more = {}) => calling("shell", { command, ...more });
export const writing = (path, content) => calling("write", { path, content });
export const editing = (path, old_text, new_text) => calling("edit", { path, old_text, new_text });

/** Plays queued replies, and after them a plain one. A reply may be a function of the request. */
export function queuedScript() {
  const [replies, summaries] = [[], []];
  const script = (request) => {
    const reply = request.kind === "chat" ? (replies.shift() ?? { text: "Done." }) : (summaries.shift() ?? SUMMARY);
    return typeof reply === "function" ? reply(request) : reply;
  };
  return { replies, summaries, script };
}

/** A reply whose stream hangs halfway until `release` is called. */
export function held(reply) {
  let release;
  const interrupt = new Promise((resolve) => (release = resolve));
  const hold = { release, started: false, reply: () => ((hold.started = true), { ...reply, interrupt }) };
  return hold;
}

export class Scene extends Rig {
  replies;
  summaries;
  earlierResponses = new Set();
  /** Messages that were given back to the user. */
  returned = [];
  private filled = 0;

  constructor(options: Partial<RigOptions>) {
    const { script, ...queues } = queuedScript();
    super({ script, ...options });
    Object.assign(this, queues);
  }

  protected attach(conversation) {
    super.attach(conversation);
    this.session.on(({ type, message }) => type === "messageReturned" && this.returned.push(message));
  }

  get requests() {
    return this.simulator.requests;
  }

  get last() {
    return this.requests.at(-1);
  }

  get kinds() {
    return this.requests.map(({ kind }) => kind);
  }

  /** The text of the last request's messages. */
  get prompt() {
    return this.last.blocks.flatMap(({ role, text }) => (role === "head" ? [] : (text ?? []))).join("\n");
  }

  get ledger() {
    return new Ledger(this.conversation.records, this.conversation.inheritedThrough);
  }

  get labels() {
    return this.ledger.entries.map(({ label }) => label);
  }

  get result() {
    return this.logged("result").at(-1);
  }

  get subagentLogs() {
    const folder = join(dirname(this.conversation.path), "subagents");
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
    return names.map((name) => readFileSync(join(folder, name), "utf8"));
  }

  logged(type) {
    return this.conversation.records.filter((record) => record.type === type);
  }

  file(name, encoding = "utf8") {
    return readFileSync(join(this.root, name), encoding);
  }

  write(files) {
    writeFiles(this.root, files);
  }

  /** Copies a fixture into the store, under its own name. */
  addStored(name) {
    const folder = join(this.store.folder, name);
    cpSync(new URL(`../fixtures/${name}`, import.meta.url), folder, { recursive: true });
    const logs = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".jsonl"));
    for (const { at, responseId } of logs.flatMap((log) => recordsIn(join(folder, log))))
      this.earlierResponses.add(`${at} ${responseId}`);
  }

  audit() {
    audit(logsIn(this.folder), this.simulator, this.earlierResponses);
  }

  /** One turn in which the model gives these replies, and then ends. Returns the last tool result. */
  async play(...replies) {
    this.replies.push(...replies);
    await this.say("Go on.");
    return this.result;
  }

  /** Replies that each read another copy of a file, since reading the same one again adds nothing to the prompt. */
  readingCopies(name, count, more = {}) {
    const names = Array.from({ length: count }, (_, index) => `copies/${index}/${name}`);
    this.write(Object.fromEntries(names.map((copy) => [copy, this.file(name)])));
    return names.map((copy) => ({ ...reading(copy), ...more }));
  }

  /** One turn that reads this many tokens, a file at each step. */
  async grow(tokens, tokensPerStep = 2000) {
    const names = Array.from({ length: Math.ceil(tokens / tokensPerStep) }, () => `filler/${++this.filled}.txt`);
    this.write(
      Object.fromEntries(
        names.map((name, index) => [name, `${name}\n${prose(tokensPerStep * 4, this.filled + index)}`]),
      ),
    );
    await this.play(...names.map(reading));
  }
}

/** The real agent against the simulator. It is audited and removed when the test ends. */
export async function scene(options: Partial<RigOptions> = {}) {
  const started = await new Scene(options).start();
  afterTest(() => started.stop(() => started.audit()));
  return started;
}

/** With no keys or addresses but those that `sourcesFor` gives for the simulator's address. */
export async function sceneWith(settings, sourcesFor) {
  const s = await scene({ settings });
  s.services.models = new ModelRegistry(() => ({
    environment: {},
    baseUrls: {},
    overrides: {},
    ...sourcesFor(s.simulator.url),
  }));
  await s.restart();
  return s;
}

/** Leaves the scene's conversation for a new one in the same store. */
export async function startAnother(s) {
  const next = await s.store.create();
  next.close();
  await s.restart(undefined, next.id);
}

/** Options for a model whose window both Simmer and the provider know to be this size. */
export const windowOf = (window, settings = {}) => ({
  model: { window },
  settings: { models: { "claude-sonnet-5-6": { window } }, ...settings },
});

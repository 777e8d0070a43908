// What must hold after every conversation in every test, judged by what the simulator received.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Where the scene's own agent, and a headless entry that has the scene's folder as its home, keep their logs. */
const STORES = ["conversations", ".local", "Library", "AppData"];

export function assertClose(actual, expected, message = "") {
  assert.ok(Math.abs(actual - expected) < 1e-9, `${message} ${actual} is not ${expected}`);
}

export function assertExtends(parent, child) {
  const bytesOf = ({ blocks, model }) =>
    blocks.filter(({ type }) => !(model.stripsThinking && type === "thinking")).map(({ bytes }) => bytes);
  const before = bytesOf(parent);
  assert.deepEqual(bytesOf(child).slice(0, before.length), before, `${child.id} does not extend ${parent.id}`);
}

/** Read without the product's reader. Some tests damage a log on purpose. */
export function recordsIn(path) {
  return readFileSync(path, "utf8")
    .split(/[\n\0]/)
    .flatMap((line) => {
      try {
        return [JSON.parse(line.trim())];
      } catch {
        return [];
      }
    });
}

function withInherited(path) {
  const records = recordsIn(path);
  if (!dirname(path).endsWith("subagents")) return records;
  const through = records[0]?.inheritedThrough ?? 0;
  const inherited = recordsIn(join(path, "../../log.jsonl")).filter(({ id }) => id <= through);
  return [...inherited, ...records.filter(({ id }) => id > through)];
}

/** Every log of a scene: the main agent's, each subagent's, and those of the headless entry. */
export const logsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => STORES.includes(name))
    .flatMap((store) => readdirSync(join(folder, store), { recursive: true }).map((name) => join(folder, store, name)))
    .filter((path) => path.endsWith(".jsonl"))
    .map(withInherited);

function auditLog(records, simulator) {
  const responses = new Map(records.filter((record) => record.type === "response").map((one) => [one.request, one]));
  const received = (id) => simulator.requests.find((request) => request.id === responses.get(id)?.responseId);
  for (const request of records.filter((record) => record.type === "request")) {
    assert.notEqual(request.lineage.type, "broken", `request ${request.id} broke the prefix undeclared`);
    const [sent, parent, response] = [received(request.id), received(request.parent), responses.get(request.id)];
    if (sent && parent && request.lineage.type === "extends") assertExtends(parent, sent);
    if (sent?.model.input && response.outcome === "ok" && response.usage.detail === "cache") {
      assertClose(response.usd, sent.usd, `the price of ${sent.id}:`);
    }
  }
}

/** `earlier` holds the ids of responses that came with a stored conversation, from another simulator. */
export function audit(logs, simulator, earlier = new Set()) {
  assert.deepEqual(simulator.rejections, [], "the provider rejected a request");
  const isEarlier = ({ type, at, responseId }) => type === "response" && earlier.has(`${at} ${responseId}`);
  for (const records of logs)
    auditLog(
      records.filter((record) => !isEarlier(record)),
      simulator,
    );
}

// What must hold after every conversation in every test, judged by what the simulator received.
import assert from "node:assert/strict";
import type { Rig } from "../../simulator/rig.ts";

export function assertClose(actual, expected, message = "") {
  assert.ok(Math.abs(actual - expected) < 1e-9, `${message} ${actual} is not ${expected}`);
}

export function assertExtends(parent, child) {
  const bytesOf = ({ blocks, model }) =>
    blocks.filter(({ type }) => !(model.stripsThinking && type === "thinking")).map(({ bytes }) => bytes);
  const before = bytesOf(parent);
  assert.deepEqual(bytesOf(child).slice(0, before.length), before, `${child.id} does not extend ${parent.id}`);
}

export function audit({ simulator, conversation: { records } }: Rig) {
  assert.deepEqual(simulator.rejections, [], "the provider rejected a request");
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

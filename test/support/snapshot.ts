// A request as the model sees it, one item a line. UPDATE_SNAPSHOTS=1 writes the files anew.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createHash } from "node:crypto";

const LONGEST_LINE = 2500;

function lineOf({ role, type, text, bytes, marker }, folder) {
  const whole = (text || bytes)
    .replaceAll(folder, "FOLDER")
    .replace(/\d{4}-\d\d-\d\d/g, "DATE")
    .replace(/System: \w+,/, "System: PLATFORM,")
    .replace(/"signature":"[^"]*"/g, '"signature":"…"')
    // A tag carries a digest of its text, and so of the folder or the date.
    .replace(/(<\/?[a-z-]+)-[0-9a-f]{8}>/g, "$1>")
    .replaceAll("\n", "⏎");
  const digest = createHash("sha256").update(whole).digest("hex").slice(0, 8);
  const shown = whole.length > LONGEST_LINE ? `${whole.slice(0, 80)}… (${whole.length} characters, ${digest})` : whole;
  return `${role} ${type}${marker ? ` [cached: ${marker}]` : ""}: ${shown}`;
}

/** Items that a request shares with the one before it are counted, not repeated. */
function render(requests, folder) {
  let previous = [];
  return Object.entries(requests).flatMap(([title, { kind, blocks }]) => {
    const differs = blocks.findIndex(({ bytes }, index) => bytes !== previous[index]?.bytes);
    const shared = differs < 0 ? blocks.length : differs;
    previous = blocks;
    const marked = blocks.slice(0, shared).flatMap(({ marker }, index) => (marker ? `${index + 1} ${marker}` : []));
    return [
      `## ${title} (${kind})`,
      ...(shared > 0 ? [`… ${shared} items as above, cached at: ${marked.join(", ") || "none"}`] : []),
      ...blocks.slice(shared).map((block) => lineOf(block, folder)),
      "",
    ];
  });
}

export function assertSnapshot(name, { folder }, requests) {
  const path = new URL(`../snapshots/${name}.txt`, import.meta.url);
  const text = render(requests, folder).join("\n");
  if (process.env.UPDATE_SNAPSHOTS) writeFileSync(path, text);
  assert.equal(text, readFileSync(path, "utf8"));
}

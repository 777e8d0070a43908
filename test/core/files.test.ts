import assert from "node:assert/strict";
import { chmodSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { writeFiles } from "../../simulator/rig.ts";
import { png, prose } from "../../simulator/samples.ts";
import { readMentions } from "../../src/session/mentions.ts";
import { replaceText } from "../../src/tools/built-in/edit.ts";
import { NameIndex } from "../../src/workspace/name-index.ts";
import { Paths } from "../../src/workspace/paths.ts";
import { calling, editing, reading, running, scene } from "../support/scene.ts";
import { serve } from "../support/serve.ts";

const writing = (path, content) => calling("write", { path, content });
const searching = (input) => calling("search", input);

describe("edit", () => {
  for (const [kind, before, after] of [
    ["mixed line ends", "one\r\ntwo\r\nthree\nfour\r", "one\r\n2\r\n3\nfour\r"],
    ["a BOM", "\uFEFFone\ntwo\nthree\n", "\uFEFFone\n2\n3\n"],
    ["no final newline", "one\ntwo\nthree", "one\n2\n3"],
  ]) {
    it(`changes only the matched bytes of a file with ${kind}`, async () => {
      const s = await scene({ files: { "a.txt": before } });
      await s.play(editing("a.txt", "two\nthree", "2\n3"));
      assert.equal(s.file("a.txt"), after);
    });
  }

  for (const encoding of ["latin1", "utf16le"]) {
    it(`refuses a file in ${encoding}, and leaves it untouched`, async () => {
      const bytes = Buffer.from("café two", encoding);
      const s = await scene({ files: { "a.txt": bytes } });
      assert.match((await s.play(editing("a.txt", "two", "2"))).text, /not UTF-8/);
      assert.deepEqual(s.file("a.txt", null), bytes);
    });
  }

  it("never touches what lies around the match", () => {
    const around = fc.string({ unit: fc.constantFrom("a", "$&", "\n", "\r\n", "\r", "😀") });
    fc.assert(
      fc.property(
        around,
        around,
        (head, tail) => replaceText(`${head}X${tail}`, "X", "$1Y", false) === `${head}$1Y${tail}`,
      ),
      { seed: 1 },
    );
  });

  it("refuses text that is missing or ambiguous, before it asks", async () => {
    const s = await scene({ files: { "a.txt": "x x" } });
    assert.match((await s.play(editing("a.txt", "y", "z"))).text, /not in the file/);
    assert.match((await s.play(editing("a.txt", "x", "z"))).text, /occurs 2 times/);
    assert.deepEqual(s.questions, []);
  });

  it("says so when the text differs only in white space", () => {
    assert.throws(() => replaceText("a;  \n\tb;\n", "a;\n  b;", "c;", false), /differs only in white space/);
    assert.throws(() => replaceText("a;\nb;\n", "a;\nx;", "c;", false), /may have changed/);
  });

  it("keeps what the user saves during the approval, or raises a conflict", async () => {
    const s = await scene({ files: { "a.txt": "one\nnine\n" } });
    const savingMeanwhile = (text) => () => (s.write({ "a.txt": text }), { allowed: true });
    s.answer = savingMeanwhile("mine\none\nnine\n");
    await s.play(editing("a.txt", "nine", "9"));
    assert.equal(s.file("a.txt"), "mine\none\n9\n");
    s.answer = savingMeanwhile("all mine\n");
    assert.match((await s.play(editing("a.txt", "one", "1"))).text, /may have changed/);
    assert.equal(s.file("a.txt"), "all mine\n");
  });

  it("keeps a file's permissions, and edits through a symlink", async () => {
    const s = await scene({ files: { "run.sh": "one" } });
    chmodSync(join(s.root, "run.sh"), 0o755);
    symlinkSync("run.sh", join(s.root, "link"));
    await s.play(editing("link", "one", "two"));
    assert.deepEqual([s.file("run.sh"), statSync(join(s.root, "run.sh")).mode & 0o777], ["two", 0o755]);
  });

  it("leaves a valid notebook or refuses, and keeps its image out of the prompt", async () => {
    const image = "QUJD".repeat(250_000);
    const cells = [{ cell_type: "code", source: ["plot(1)"], outputs: [{ data: { "image/png": image } }] }];
    const s = await scene({ files: { "a.ipynb": JSON.stringify({ cells }, null, 1) } });
    await s.play(
      reading("a.ipynb"),
      editing("a.ipynb", "plot(1)", "plot(2)"),
      editing("a.ipynb", "plot(2)", 'plot("3")'),
      writing("a.ipynb", '{"cells":[]}'),
    );
    assert.deepEqual(
      s.logged("result").map(({ isError }) => isError),
      [false, false, true, true],
    );
    assert.deepEqual(JSON.parse(s.file("a.ipynb")).cells, [{ ...cells[0], source: ["plot(2)"] }]);
    assert.ok(!s.last.raw.includes("QUJD"));
  });
});

describe("write", () => {
  it("refuses a file that is unread, or has changed since it was read", async () => {
    const s = await scene({ files: { "a.txt": "one" } });
    assert.match((await s.play(writing("a.txt", "two"))).text, /have not read it/);
    await s.play(reading("a.txt"));
    s.write({ "a.txt": "mine" });
    assert.match((await s.play(writing("a.txt", "two"))).text, /changed since you read it/);
    assert.equal(s.file("a.txt"), "mine");
  });

  it("creates folders, and keeps the BOM and line ends of a file that it replaces", async () => {
    const s = await scene({ files: { "a.txt": "\uFEFFone\r\n" } });
    await s.play(reading("a.txt"), writing("a.txt", "two\nthree\n"), writing("new/deep/b.txt", "b"));
    assert.deepEqual([s.file("a.txt"), s.file("new/deep/b.txt")], ["\uFEFFtwo\r\nthree\r\n", "b"]);
  });
});

describe("read", () => {
  it("gives a long file in pages that add up to the whole", async () => {
    const text = prose(100_000);
    const s = await scene({ files: { "a.txt": text } });
    const pages = [];
    for (let offset = 1; offset;) {
      const { text: page } = await s.play(calling("read", { path: "a.txt", offset }));
      offset = Number(/Continue at offset (\d+)/.exec(page)?.[1]);
      pages.push(page.replace(/\n\[Lines .*$/, ""));
    }
    assert.deepEqual([pages.length, pages.join("\n")], [3, text]);
  });

  it("refuses a file or an image past its limit, by name", async () => {
    const s = await scene({ files: { "huge.txt": "", "wide.png": png(9000, 1) } });
    truncateSync(join(s.root, "huge.txt"), 60 * 2 ** 20);
    assert.match((await s.play(reading("huge.txt"))).text, /60 MB, over the limit of 50 MB/);
    assert.match((await s.play(reading("wide.png"))).text, /9000x1, over the limit of 8000/);
  });

  it("fetches a URL as text after asking, and asks again for another origin", async () => {
    const target = await serve((_, response) =>
      response.setHeader("content-type", "text/html").end("<h1>Hi</h1><script>x()</script><p>there</p>"),
    );
    const url = await serve((_, response) => response.writeHead(302, { location: target }).end());
    const s = await scene();
    assert.match((await s.play(reading(url))).text, /^HI\s+there$/);
    assert.deepEqual(
      s.questions.map(({ detail }) => detail),
      [`${url}/`, `${target}/`],
    );
  });
});

describe("search", () => {
  it("finds content and names, and skips ignored files", async () => {
    const s = await scene({
      files: { ".gitignore": "out", "src/a.ts": "x\r\nconst Needle = 1;\r\n", "out/a.ts": "needle" },
    });
    assert.equal((await s.play(searching({ pattern: "needle = 1;$" }))).text, "src/a.ts:2: const Needle = 1;");
    assert.equal((await s.play(searching({ glob: "*.TS" }))).text, "src/a.ts");
    assert.match((await s.play(searching({ pattern: "(" }))).text, /unclosed group/);
  });

  it("gives the same line whatever the line ends", async () => {
    const s = await scene();
    for (const end of ["\n", "\r\n", "\r"]) {
      s.write({ "a.txt": ["é one", "two", "the needle here", "four", ""].join(end) });
      assert.equal((await s.play(calling("search", { pattern: "needle" }))).text, "a.txt:3: the needle here");
    }
  });

  it("gives bounded text around a match in a 3 MB line, marked as cut", async () => {
    const s = await scene({ files: { "min.js": `${"é".repeat(750_000)}needle${"b".repeat(1_500_000)}` } });
    assert.match(
      (await s.play(searching({ pattern: "needle" }))).text,
      /^min\.js:1: \[cut\]…é{150}needleb{144}…\[cut\]$/,
    );
    assert.match((await s.play(reading("min.js"))).text, /\[Line cut, of 2250006 characters/);
  });

  it("covers every root of a workspace", async () => {
    const s = await scene({ files: { "a.txt": "needle" } });
    const other = join(s.folder, "other");
    writeFiles(other, { "b.txt": "needle", "AGENTS.md": "Other rule." });
    s.host.workspace = await Paths.at([s.root, other]);
    await s.play(reading(join(other, "b.txt")), searching({ pattern: "needle" }));
    assert.deepEqual(s.result.text.split("\n").sort(), [`${other}/b.txt:1: needle`, "a.txt:1: needle"]);
    assert.match(s.last.raw, /Other rule\./);
    assert.deepEqual(s.questions, []);
  });
});

describe("recall", () => {
  it("finds what was cut from an output and condensed since, and fetches it in bounded pages", async () => {
    const s = await scene();
    const { id, text } = await s.play(running("seq 1 100000"));
    assert.match(text, new RegExp(`characters cut here\\. recall address ${id} has the whole output`));
    await s.say("Next");
    await s.agent.compact();
    const offset = Number(/offset (\d+)/.exec((await s.play(calling("recall", { query: "54321 54322" }))).text)[1]);
    const page = (await s.play(calling("recall", { address: id, offset }))).text;
    assert.ok(page.startsWith("54321\n54322") && page.length <= 40_000);
    assert.match(page, /Continue at offset \d+\.\]$/);
  });
});

describe("mentions", () => {
  const files = { "src/shopping-cart.ts": "cart", "my notes.md": "notes", ".env": "SECRET", "a.png": png(4, 4) };

  it("attach files, folders and images, but no secret and nothing outside", async () => {
    const s = await scene({ files });
    writeFiles(s.folder, { "outside.txt": "x" });
    const { attachments, images } = await readMentions(
      'See @src/shopping-cart.ts, @"my notes.md" (@src) @a.png @.env @../outside.txt @nobody me@a.png',
      s.agent,
    );
    assert.deepEqual(
      attachments.map(({ text }) => text),
      ["cart", "notes", "shopping-cart.ts", "a.png"],
    );
    assert.equal(images.length, 1);
  });

  it("are found by fuzzy search", async () => {
    const { host } = await scene({ files });
    const index = new NameIndex(host.ripgrep);
    assert.deepEqual(await index.find(host.workspace, "shpcart", 5), ["src/shopping-cart.ts"]);
    assert.equal((await index.find(host.workspace, "src", 5))[0], "src/");
  });
});

// What saves a model steps and tokens.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { prose } from "../../simulator/samples.ts";
import { abridge } from "../../src/tools/built-in/abridge.ts";
import { replaceAll } from "../../src/tools/built-in/replace.ts";
import { asOnScreen } from "../../src/workspace/commands/screen.ts";
import { commitAll } from "../support/git.ts";
import { calling, editing, reading, running, scene, writing, startAnother } from "../support/scene.ts";
import { serve } from "../support/serve.ts";

const numberedLines = (count) =>
  Array.from({ length: count }, (_, index) => `line ${index + 1} of the file\n`).join("");
const change = (old_text, new_text) => ({ old_text, new_text });
const onlyHits = (s) => assert.deepEqual(new Set(s.labels.slice(1)), new Set(["hit"]));

describe("several edits in one call", () => {
  it("take one approval, and say where they landed", async () => {
    const s = await scene({ files: { "a.txt": numberedLines(30) } });
    const edits = [
      change("line 20 of", "twenty\nof"),
      change("line 2 of the file\n", "a\nb\nc\n"),
      change("twenty", "20th"),
    ];
    assert.equal((await s.play(calling("edit", { path: "a.txt", edits }))).text, "Changed a.txt at lines 2-4, 22-23.");
    assert.equal(s.file("a.txt").split("\n")[21], "20th");
    assert.equal(s.questions.length, 1);
    onlyHits(s);
  });

  it("change nothing if one misses, and say which", async () => {
    const s = await scene({ files: { "a.txt": "one\ntwo\n" } });
    const { text } = await s.play(
      calling("edit", { path: "a.txt", edits: [change("one", "zero\none"), change("zzqq", "9"), change("o", "0")] }),
    );
    assert.match(
      text,
      /^Nothing was changed.*\nEdit 2: old_text is not in the file.*\nEdit 3: old_text occurs 2 times.*\n1→one\n2→two\n/,
    );
    assert.deepEqual([s.file("a.txt"), s.questions], ["one\ntwo\n", []]);
  });

  it("do what they would do one by one, and name the lines that hold their text", () => {
    const property = fc.property(
      fc.uniqueArray(fc.nat(19), { minLength: 1, maxLength: 8 }),
      fc.constantFrom("\n", "\r\n", "\r"),
      (picks, end) => {
        const original = Array.from({ length: 20 }, (_, index) => `<${index}>${end}`).join("");
        const edits = picks.map((pick) => ({
          oldText: `<${pick}>`,
          newText: `new${"\nnew".repeat(pick % 3)}`,
          all: false,
        }));
        const { text, where } = replaceAll(original, edits);
        assert.equal(
          text,
          edits.reduce((so, one) => replaceAll(so, [one]).text, original),
        );
        const named = where.match(/[\d-]+/g).flatMap((range) => {
          const [from, to = from] = range.split("-").map(Number);
          return Array.from({ length: to - from + 1 }, (_, index) => from + index);
        });
        assert.deepEqual(
          named,
          text.split(end).flatMap((line, index) => (line === "new" ? index + 1 : [])),
        );
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe("an edit that misses", () => {
  const text = `${numberedLines(11)}const greeting = “hello”;\nreturn totalPrice * 2;\n}\n${numberedLines(3)}`;
  for (const [wanted, expected] of [
    ["return totalPrize * 2;", /nearest is below\.\n13→return totalPrice \* 2;$/],
    ['greeting = "hello"', /\n12→const greeting = “hello”;$/],
    ["= “hello”;\nreturn total * 2;\n}", /first differs at line 13\.\n12→const.*\n13→return.*\n14→}$/],
    ["line 2 of", /occurs 2 times.*\n1→line 1.*\n2→line 2.*\n3→.*\n15→.*\n16→line 2.*\n17→.*$/],
    ["zzqq", /Nothing is like it/],
  ]) {
    it(`shows the nearest lines for ${JSON.stringify(wanted)}`, () => {
      assert.throws(() => replaceAll(text, [{ oldText: wanted, newText: "", all: false }]), expected);
    });
  }
});

describe("an edit", () => {
  const replacing = (text, oldText, newText) => replaceAll(text, [{ oldText, newText, all: false }]).text;

  it("is refused when its matches overlap, and told of line numbers in its text", () => {
    assert.throws(() => replacing("}\r\n}\r\n}\r\n", "}\n}", ""), /occurs 2 times/);
    assert.throws(
      () => replacing(numberedLines(40), "     3\tline 3 of the file\n     4\tline 4", ""),
      /has line numbers/,
    );
  });

  it("writes no number from a read, unless the file has its own", () => {
    assert.equal(replacing("a\nb\n", "a\nb", "a\n30→b\nc"), "a\nb\nc\n");
    assert.equal(replacing("10→a\n", "10→a", "10→a\n20→b"), "10→a\n20→b\n");
  });
});

describe("reading", () => {
  it("and writing elsewhere copies no number, and a new text keeps its own", async () => {
    const s = await scene({ files: { "a.txt": numberedLines(25) } });
    const { text } = await s.play(reading("a.txt"));
    await s.play(writing("copy.txt", `${text}\n`), writing("map.txt", "10→ten\n"));
    assert.deepEqual([s.file("copy.txt"), s.file("map.txt")], [numberedLines(25), "10→ten\n"]);
  });

  it("numbers every tenth line, and the numbers never reach the file", async () => {
    const s = await scene({ files: { "a.txt": numberedLines(25) } });
    const { text } = await s.play(reading("a.txt"));
    assert.deepEqual(text.match(/^\d+→.*/gm), ["10→line 10 of the file", "20→line 20 of the file"]);
    await s.play(writing("a.txt", `${text}\nmore\n`), editing("a.txt", "file\n10→line 10", "file\n10→ten"));
    assert.equal(s.file("a.txt"), `${numberedLines(25).replace("line 10", "ten")}more\n`);
  });

  it("the same again gives a pointer, until the file changes", async () => {
    const s = await scene({ files: { "a.txt": numberedLines(90) } });
    const part = calling("read", { path: "a.txt", offset: 20, limit: 40 });
    assert.match((await s.play(part, reading("a.txt"))).text, /^line 1 of/);
    assert.match((await s.play(part)).text, /^\[Lines 20-59 of 90 are unchanged, and stand above\.[^\n]*\]$/);
    assert.match((await s.play(editing("a.txt", "line 1 of", "first of"), part)).text, /^20→line 20/);
    onlyHits(s);
  });

  for (const rewrite of ["compaction", "pruning"]) {
    it(`the same again gives the text after a ${rewrite}`, async () => {
      const s = await scene({
        files: { "a.txt": prose(9000) },
        settings: { "pruning.toolOutputBudget": rewrite === "pruning" ? 7000 : 1e6 },
      });
      const { text } = await s.play(reading("a.txt"));
      await s.grow(8000);
      if (rewrite === "compaction") await s.session.compact();
      assert.equal((await s.play(reading("a.txt"))).text, text);
    });
  }
});

describe("searching", () => {
  const files = {
    ".gitignore": "out/\n*.log\n",
    "out/built.ts": "hit",
    "run.log": "hit",
    "top.ts": "hit",
    "web/page.tsx": "hit",
    "web/main.ts": "hit",
    "web/lib/deep.TS": "hit",
    "web/[id]/route.js": "hit",
  };
  const found = async (s, input) => (await s.play(calling("search", input))).text;

  it("with a glob only narrows", async () => {
    const s = await scene({ files });
    commitAll(s.root);
    assert.equal(await found(s, { glob: "**/*" }), await found(s, {}));
    assert.doesNotMatch(s.result.text, /\.git\/|out\/|\.log/);
    assert.match(await found(s, { glob: "**/config", pattern: "core" }), /^No matches/);
    assert.match(await found(s, { glob: "*.log" }), /^No matches/);
  });

  for (const [input, expected] of [
    [{ glob: "./web/*.ts" }, "web/main.ts"],
    [{ glob: "ROOT/web/*.ts" }, "web/main.ts"],
    [{ glob: "web\\*.ts" }, "web/main.ts"],
    [{ glob: "*.tsx,*.js" }, "web/[id]/route.js web/page.tsx"],
    [{ glob: "*.{tsx,js}" }, "web/[id]/route.js web/page.tsx"],
    [{ glob: "lib/*.ts", path: "web" }, "web/lib/deep.TS"],
    [{ glob: "web/lib/*.ts", path: "web" }, "web/lib/deep.TS"],
    [{ glob: "./*.ts" }, "top.ts"],
    [{ glob: ".tsx" }, "web/page.tsx"],
    [{ glob: "web/lib/" }, "web/lib/deep.TS"],
    [{ glob: "web/[id]/*" }, "web/[id]/route.js"],
    [{ glob: "*.ts, !web/**" }, "top.ts"],
    [{ path: "web/*.tsx" }, "web/page.tsx"],
    [{ glob: "*.ts", path: "top.ts" }, "top.ts"],
    [{ glob: "*.ts", path: "out" }, "out/built.ts"],
  ]) {
    it(`finds ${JSON.stringify(input)}`, async () => {
      const s = await scene({ files });
      const query = JSON.parse(JSON.stringify(input).replace("ROOT", s.root));
      assert.equal((await found(s, query)).replaceAll("\n", " "), expected);
      assert.equal(
        (await found(s, { ...query, pattern: "hit" })).replaceAll(":1: hit", "").replaceAll("\n", " "),
        expected,
      );
    });
  }

  for (const end of ["\n", "\r\n", "\r"]) {
    it(`gives context, file names and matches over several lines, with lines that end in ${JSON.stringify(end)}`, async () => {
      const s = await scene({
        files: { "a.txt": "one\ntwo\nthree\nfour\nfive\n".replaceAll("\n", end), "b.txt": "two" },
      });
      assert.equal(await found(s, { pattern: "three", context: 1 }), "a.txt\n2-two\n3:three\n4-four");
      assert.equal(await found(s, { pattern: "one|five", context: 1 }), "a.txt\n1:one\n2-two\n--\n4-four\n5:five");
      assert.equal(await found(s, { pattern: "two", files_only: true }), "a.txt\nb.txt");
      assert.equal(await found(s, { pattern: "two\\nthr" }), "a.txt:2: two\na.txt:3: three");
      assert.equal(await found(s, { pattern: "four.*five", multiline: true }), "a.txt:4: four\na.txt:5: five");
      onlyHits(s);
    });
  }

  it("finds code that is no regex for itself, and says what is wrong with a regex", async () => {
    const s = await scene({ files: { "a.js": "if (ok) run(x, y)" } });
    for (const pattern of ["run(x, y)", "ok) run(x", "run("])
      assert.match(await found(s, { pattern }), /plain text.*\na\.js:1: if/);
    assert.match(await found(s, { pattern: "(?=walk)" }), /look-around.*not supported$/s);
    assert.doesNotMatch(s.result.text, /-u:|pcre2/);
  });

  it("numbers lines as read does, where lone CRs mix with LFs", async () => {
    const s = await scene({ files: { "a.txt": "a\rb\nc\r\rd\nhit one\rhit two\r\n" } });
    assert.equal(await found(s, { pattern: "hit" }), "a.txt:6: hit one\na.txt:7: hit two");
    assert.match((await s.play(calling("read", { path: "a.txt", offset: 6 }))).text, /^hit one\nhit two\n/);
  });

  for (const [fate, script, expected] of [
    ["is missing", undefined, /ENOENT/],
    ["cannot start", "echo 'libc is too old' >&2; exit 1", /libc is too old/],
    ["crashes", "kill -SEGV $$", /ripgrep failed with SIGSEGV/],
  ]) {
    it(`fails when ripgrep ${fate}`, async () => {
      const s = await scene({ files: script && { rg: `#!/bin/sh\n${script}` } });
      if (script) chmodSync(join(s.root, "rg"), 0o755);
      s.services.ripgrep = async () => join(s.root, "rg");
      assert.match(await found(s, { pattern: "x" }), expected);
      assert.ok(s.result.isError);
    });
  }
});

describe("a command's output", () => {
  it("is what a terminal would show", async () => {
    const s = await scene();
    const redraws = `for n in $(seq 1500); do printf '\\r\\033[K\\033[32m%s of 1500 packages fetched\\033[0m' $n; [ $n = 750 ] && printf '\\rWARNING: old lockfile\\033[K\\n'; done; true`;
    assert.equal((await s.play(running(redraws))).text, "WARNING: old lockfile\n1500 of 1500 packages fetched");
  });

  it("loses no line on its way through the terminal, however long", async () => {
    const lines = [
      ...Array.from({ length: 7000 }, (_, index) => `line ${index}`),
      "x".repeat(1500),
      "",
      "日本語 😀",
    ].join("\n");
    assert.equal(await asOnScreen(`a: 1\nb: 1\n\x1b[2Aa: 2\nb: 2\n${lines}\n`), `a: 2\nb: 2\n${lines}`);
    assert.match(await asOnScreen("error: boom\n\x1b[2J\x1b[3J\x1b[Hafter\n"), /^error: boom\n+after$/);
    assert.equal(await asOnScreen("a\tb\r\nc\r\n"), "a\tb\nc\n");
  });

  it("takes at most 10,000 characters on success and more on failure, and recall has the rest", async () => {
    const s = await scene();
    const { text, id } = await s.play(running("seq 9000"));
    assert.ok(text.length <= 10_000 && /^1\n2\n[^]*\n\[\d+ lines cut\. recall address[^]*\n9000$/.test(text));
    assert.match((await s.play(calling("recall", { address: id, query: "4500" }))).text, /^offset \d+: 4500$/);
    assert.ok((await s.play(running("seq 9000; false"))).text.length > 10_000);
    onlyHits(s);
  });
});

describe("an abridged output", () => {
  it("keeps a failure from the middle of a long test run, and no passing test that only names one", () => {
    const passing = (from) => Array.from({ length: 3000 }, (_, index) => `ok ${from + index} throws an error`);
    const failure = ["not ok 3001 adds", "  expected: 2", "  actual: 3"];
    const text = abridge([...passing(1), ...failure, ...passing(3002)].join("\n"), 20_000, "More.");
    assert.match(text, /lines cut\. More\.\]\nnot ok 3001 adds\n {2}expected: 2\n {2}actual: 3\n\[\d+ lines cut/);
  });

  it("is within its limit, and keeps both ends", () => {
    const line = fc.oneof(
      fc.constantFrom("", "ok", "error"),
      fc.nat(3000).map((length) => "x".repeat(length)),
    );
    const property = fc.property(
      fc.array(line, { maxLength: 400, size: "max" }),
      fc.integer({ min: 1000, max: 20_000 }),
      (lines, limit) => {
        const text = abridge(["first", ...lines, "last"].join("\n"), limit, "More.");
        assert.ok(text.length <= limit);
        assert.match(text, /^first[^]*last$/);
      },
    );
    fc.assert(property, { seed: 1 });
  });
});

describe("recall", () => {
  const recalled = async (s, input) => (await s.play(calling("recall", input))).text;

  it("finds words in any order, best first, within a limit", async () => {
    const s = await scene({ files: { "far.txt": `optional\n${prose(2000)}\nprefix` } });
    await s.say("Make the optional PREFIX configurable");
    await s.play(reading("far.txt"));
    assert.match(
      await recalled(s, { query: "PREFIX optional", limit: 2 }),
      /^address \d+ \(user\).*optional PREFIX.*\naddress \d+ \(read result\)/,
    );
    assert.match(
      await recalled(s, { query: "configurable unheard-of", limit: 1 }),
      /^\[Nothing has all the words.*\n.*\(user\)/,
    );
  });

  it("gives every matching line of one address", async () => {
    const s = await scene();
    const { id } = await s.play(running("printf 'FAIL a\\nok\\nFAIL b\\nFAIL c'"));
    assert.equal(
      await recalled(s, { address: id, query: "fail", limit: 2 }),
      "offset 0: FAIL a\noffset 10: FAIL b\n[1 more follow at offset 2.]",
    );
  });

  it("searches what was said in this workspace's earlier conversations, only when asked to", async () => {
    const s = await scene({ files: { ".env": "DEPLOY_REGION=hunter2", "other/a": "" } });
    s.replies.push(reading(".env"), { text: "Noted: the region to deploy to is Frankfurt." });
    await s.say("Remember where we are");
    await s.say("The deploy region is secretly Mars");
    await s.say("/rewind");
    await startAnother(s);
    const { workspace } = s.services;
    const own = workspace.paths;
    workspace.paths = await own.constructor.at([join(s.root, "other")]);
    await s.say("The deploy region of another project is Oregon");
    workspace.paths = own;
    await startAnother(s);

    assert.equal(await recalled(s, { query: "deploy region" }), "No matches.");
    const hits = await recalled(s, { query: "deploy region", conversation: "earlier" });
    const [, conversation, address] =
      /^conversation (\w+) \(.*Remember where we are\), address (\d+) \(assistant\).*Frankfurt\.$/.exec(hits);
    assert.match(await recalled(s, { conversation, address }), /^Noted/);
    assert.match(await recalled(s, { conversation, address: address - 3 }), /^Nothing is stored/);
    assert.doesNotMatch(s.last.raw, /hunter2|Oregon|Mars/);
    assert.ok(!s.labels.includes("miss"));
  });
});

describe("a web page", () => {
  const fetched = async (type, body) => {
    const url = await serve((_, response) => response.setHeader("content-type", type).end(body));
    return (await (await scene()).play(reading(url))).text;
  };
  const table = "<table><tr><th>Plan</th><th>\x80</th></tr><tr><td>Team</td><td>5</td><td>20</td></tr></table>Caf\xe9";

  it("keeps its cells apart, in the charset that it declares", async () => {
    const expected = "| Plan | €\n| Team | 5 | 20\n\nCafé";
    assert.equal(await fetched("text/html; charset=windows-1252", Buffer.from(table, "latin1")), expected);
    assert.equal(await fetched("text/html", Buffer.from(`<meta charset="windows-1252">${table}`, "latin1")), expected);
  });

  it("is refused when its tags are never closed", async () => {
    assert.match(await fetched("text/html", "<b>".repeat(1_000_000)), /nests its tags over 1000 deep/);
  });
});

describe("the model is told", () => {
  it("the branch, the status and the top level, once", async () => {
    const s = await scene({ files: { "a.txt": "", "src/b.txt": "" } });
    commitAll(s.root);
    s.write({ "a.txt": "changed", "new.txt": "" });
    await s.say("First");
    await s.play(writing("later.txt", ""));
    assert.deepEqual(s.prompt.match(/Git branch[^<]*/g), [
      "Git branch: main\n M a.txt\n?? new.txt\nTop level: a.txt new.txt src/\n",
    ]);
    onlyHits(s);
  });

  it("once when a file that it has read changes under it, and not of its own edit", async () => {
    const s = await scene({ files: { "a.txt": "one", "b.txt": "two", "c.txt": "" } });
    await s.play(reading("a.txt"), reading("b.txt"), editing("a.txt", "one", "1"), running("touch a.txt"));
    assert.doesNotMatch(s.prompt, /Changed since/);
    s.write({ "a.txt": "mine", "c.txt": "unread" });
    await s.play(running("rm b.txt"));
    await s.restart();
    await s.play();
    assert.deepEqual(s.prompt.match(/(?<=Changed since you saw them:\n).*/g), ["a.txt", "b.txt (gone)"]);
    onlyHits(s);
  });

  it("of the project's own Python", async () => {
    const s = await scene({ files: { ".venv/pyvenv.cfg": "" } });
    await s.say("Test it");
    assert.match(s.prompt, /\.venv\/bin\/python/);
  });

  it("after a compaction what became of each file, by its relative name, and no finished todo", async () => {
    const s = await scene({ files: { "old.txt": "one", "kept.txt": "two", "read.txt": "" } });
    const todo = (status) => calling("todo", { items: [{ text: "Move it", status }] });
    await s.play(
      todo("active"),
      reading("old.txt"),
      reading("read.txt"),
      running("mv old.txt new.txt"),
      editing("kept.txt", "two", "2"),
    );
    const checkpoint = async () => (await s.grow(4000), await s.session.compact(), s.logged("checkpoint").at(-1).text);
    const text = await checkpoint();
    assert.deepEqual(text.match(/^- .*\)$/gm).sort(), [
      "- kept.txt (changed)",
      "- new.txt (created)",
      "- old.txt (deleted)",
    ]);
    assert.match(text, /may be out of date[^]*Files read\n- read\.txt\n/);
    await s.play(todo("done"));
    assert.doesNotMatch(await checkpoint(), /Todo list/);
  });
});

describe("the user is told", () => {
  it("of each mention that attaches nothing, and of a slash that calls nothing", async () => {
    const files = Object.fromEntries(Array.from({ length: 51 }, (_, index) => [`f${index}.txt`, "x"]));
    const s = await scene({ files: { ...files, ".env": "hunter2" } });
    await s.say("Ask @alice about @.env and @gone.ts and @types/node");
    await s.say(
      Object.keys(files)
        .map((name) => `@${name}`)
        .join(" "),
    );
    await s.say("/relase now");
    assert.deepEqual(
      s.logged("notice").map(({ text }) => text),
      [
        "Not attached: @.env (may hold secrets), @gone.ts (not found).",
        "Not attached: @f50.txt (past the first 50).",
        "/relase is no command or skill, so it was sent as plain text. Type / for the list.",
      ],
    );
  });
});

describe("a subagent's model", () => {
  it("is the setting's for a fresh one and the parent's for a fork, and each is billed as such", async () => {
    const s = await scene({ settings: { "subagents.model": "claude-haiku-4-5" } });
    await s.play(
      calling("task", { prompt: "Look" }),
      { text: "One." },
      calling("task", { prompt: "Look", fork: true }),
      { text: "Two." },
    );
    const models = ["claude-haiku-4-5", "claude-sonnet-5-6"];
    assert.deepEqual(
      [1, 3].map((index) => JSON.parse(s.requests[index].raw).model),
      models,
    );
    assert.deepEqual(
      s.logged("delegated").map(({ model }) => model),
      models,
    );
    assert.deepEqual(s.labels, ["coldStart", "subagent", "hit", "subagent", "hit"]);
  });
});

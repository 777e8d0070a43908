import assert from "node:assert/strict";
import { realpathSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "../../simulator/rig.ts";
import { isAllowed, suggestedRule } from "../../src/tools/approval/commands.ts";
import { calling, editing, reading, running, scene } from "../support/scene.ts";

async function refusing(options = {}) {
  const s = await scene({ ...options, files: { "a.txt": "alpha", ".env": "TOKEN=hunter2", ...options.files } });
  s.answer = () => ({ allowed: false });
  s.asks = async (reply) => {
    s.questions.length = 0;
    await s.play(reply);
    return s.questions.length > 0;
  };
  return s;
}

describe("approvals", () => {
  it("are not needed to read inside the workspace, but are for edits and commands", async () => {
    const s = await refusing();
    assert.deepEqual(
      [await s.asks(reading("a.txt")), await s.asks(editing("a.txt", "alpha", "b")), await s.asks(running("touch m"))],
      [false, true, true],
    );
    assert.equal(s.file("a.txt"), "alpha");
    assert.throws(() => s.file("m"));
  });

  it("pass the reason for a rejection to the model", async () => {
    const s = await scene();
    s.answer = () => ({ allowed: false, reason: "use pnpm" });
    assert.equal((await s.play(running("npm i"))).text, "The user rejected this: use pnpm");
  });

  it("are needed outside the workspace, with symlinks resolved, even when edits are accepted", async () => {
    const s = await refusing({ settings: { mode: "acceptEdits" } });
    writeFiles(s.folder, { "outside/b.txt": "private" });
    symlinkSync(join(s.folder, "outside"), join(s.root, "link"));
    symlinkSync(join(s.folder, "outside/new.txt"), join(s.root, "dangling"));
    for (const reply of [
      reading("../outside/b.txt"),
      reading("link/b.txt"),
      calling("search", { pattern: "p", path: "link" }),
      calling("write", { path: "dangling", content: "x" }),
    ]) {
      assert.ok(await s.asks(reply), JSON.stringify(reply));
    }
    assert.doesNotMatch((await s.play(calling("search", { pattern: "private" }))).text, /private/);
  });

  it("name the home folder in full when no folder is open", async () => {
    const s = await scene({ roots: () => [] });
    s.answer = () => ({ allowed: false });
    await s.play(calling("search", { pattern: "x" }));
    assert.equal(s.questions[0].title, `Read ${realpathSync(homedir())}`);
  });

  it("are needed for secret files, under any name, and search leaves those out", async () => {
    const s = await refusing({ files: { "deploy/ID_RSA": "hunter2", ".env.example": "TOKEN=" } });
    symlinkSync(".env", join(s.root, "innocent.txt"));
    symlinkSync(".env", join(s.root, "AGENTS.md"));
    for (const path of [".env", "deploy/ID_RSA", "innocent.txt"]) assert.ok(await s.asks(reading(path)), path);
    assert.ok(await s.asks(editing(".env", "TOKEN=h", "x")));
    assert.ok(!(await s.asks(reading(".env.example"))));
    await s.play(calling("search", { pattern: "hunter." }), calling("search", { pattern: "hunter.", glob: ".env" }));
    assert.ok(!s.last.raw.includes("hunter2"));
  });

  it("are skipped for edits when those are accepted, except in files that cause code to run", async () => {
    const s = await refusing({ settings: { mode: "acceptEdits" } });
    const asked = [];
    for (const path of ["b.txt", ".git/hooks/pre-commit", ".vscode/tasks.json", "mcp.json", ".VSCODE/settings.json"]) {
      asked.push(await s.asks(calling("write", { path, content: "x" })));
    }
    assert.deepEqual(asked, [false, true, true, true, true]);
  });

  it("are needed for every command in plan mode, whatever the rules", async () => {
    const s = await refusing({ settings: { mode: "plan", alwaysAllow: ["ls"] } });
    assert.ok(await s.asks(running("ls")));
  });

  it("follow the mode that a stored conversation began in, whatever the setting has become", async () => {
    const s = await scene({ files: { "a.txt": "alpha" }, settings: { mode: "plan" } });
    await s.say("Plan it");
    await s.restart(() => (s.settings.mode = "acceptEdits"));
    assert.match((await s.play(editing("a.txt", "alpha", "beta"))).text, /Plan mode is on/);
  });

  it("are not asked again after 'always allow'", async () => {
    const s = await scene();
    s.answer = () => ({ allowed: true, always: true });
    await s.play(running("ls"), running("ls -a"), running("ls && touch m"));
    assert.deepEqual(
      s.questions.map(({ detail }) => detail),
      ["ls", "ls && touch m"],
    );
  });
});

describe("'always allow' rules", () => {
  const rules = ["ls", "git log", "cat"];

  for (const line of ["ls", "ls -la 'my dir'", "git log 2>&1", "git log | cat", "ls; ls", "ls 2>/dev/null"]) {
    it(`allow ${line}`, () => assert.ok(isAllowed(line, rules, true)));
  }

  for (const line of [
    "ls && touch m",
    "ls; touch m",
    "ls | touch m",
    "ls\ntouch m",
    "ls $(touch m)",
    'ls "$(touch m)"',
    "ls `touch m`",
    "ls <(touch m)",
    "ls & touch m",
    "(touch m)",
    "git log > notes.txt",
    "git log >> notes.txt",
    "git log &> notes.txt",
    "git log --output=notes.txt",
    "git push",
    "lsof",
    "PATH=. ls",
    "ls $HOME",
    "ls 'open",
    "cat .env",
    "cat .e*",
    "cat .en?",
    "cat .{env,x}",
    "cat <<E\n$(touch m)\nE",
  ]) {
    it(`ask for ${JSON.stringify(line)}`, () => assert.ok(!isAllowed(line, rules, true)));
  }

  it("allow only plain words in a shell that is not POSIX", () => {
    assert.deepEqual(
      ["git log -5", "ls (rm m)", "ls @(rm m)"].map((line) => isAllowed(line, rules, false)),
      [true, false, false],
    );
  });

  it("are offered for a command and its subcommand, never for one that runs its arguments", () => {
    const lines = ["ls -a", "git log -5", "npm run lint -- --fix", "bash -c ls", "sudo ls", "ls && ls"];
    assert.deepEqual(
      lines.map((line) => suggestedRule(line, true)),
      ["ls", "git log", "npm run lint", undefined, undefined, undefined],
    );
  });
});

// Each promise of Auto, against this system's real sandbox.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { bubblewrap } from "../../scripts/tools.ts";
import { SIMULATED_KEY, writeFiles } from "../../simulator/rig.ts";
import { commitAll, git } from "../support/git.ts";
import { headless } from "../support/headless.ts";
import { afterTest } from "../support/hooks.ts";
import { sleeper } from "../support/processes.ts";
import { acceptingDoubts, rewound } from "../support/rewinding.ts";
import { calling, running, scene, writing } from "../support/scene.ts";
import { treeOf } from "../support/tree.ts";
import { freePort } from "../support/serve.ts";
import { until } from "../support/until.ts";
import { inRepository, newWorktree } from "../support/worktrees.ts";

const SECRET = "hunter2-secret";
const FILES = { "a.txt": "alpha\n", ".gitignore": ".env\nignored/\nnode_modules/\n", ".env": `TOKEN=${SECRET}\n` };

/** The project lies in a home folder of the test's own. */
async function auto({ files = {}, ...options } = {}) {
  const s = await scene({ settings: { mode: "auto" }, files: { ...FILES, ...files }, ...options });
  Object.assign(s.services.environment, { HOME: s.folder });
  s.answer = () => ({ allowed: false });
  s.run = async (command, more) => {
    const { text } = await s.play(running(command, more));
    assert.doesNotMatch(text, /^(bwrap|nsenter|sandbox-exec):|^The user rejected/m, "the command did not run");
    return text;
  };
  s.has = (name) => existsSync(join(s.root, name));
  return s;
}

async function serve(address, respond = (_, response) => response.end("served")) {
  const server = createServer(respond).listen(...address);
  await once(server, "listening");
  afterTest(() => server.close().closeAllConnections());
  return server;
}

const devServer = (port, host = "127.0.0.1") =>
  `node -e 'require("http").createServer((_, r) => r.end("dev")).listen(${port}, "${host}", () => console.log("up"))'`;

describe("the sandbox", () => {
  before(() => process.platform === "linux" && bubblewrap());

  it("holds a conversation to its worktree, where git works and secrets stay hidden", async () => {
    const s = await inRepository(FILES, { settings: { mode: "auto" } });
    Object.assign(s.services.environment, { HOME: s.folder });
    const w = await newWorktree(s);
    s.replies.push(running(`echo beta > a.txt; git status --short; cat .env ${s.root}/.env; echo x > ${s.root}/a.txt`));
    await w.session.send({ text: "Go" });
    assert.match(s.prompt, /^ M a\.txt$/m);
    assert.doesNotMatch(s.prompt, new RegExp(SECRET));
    assert.deepEqual([s.file("a.txt"), await w.pending(), s.questions], ["alpha\n", ["a.txt"], []]);
  });

  describe("and writing", () => {
    it("lets edits and commands change the workspace unasked, leaves nothing behind, and a rewind takes them back", async () => {
      const s = await auto();
      const before = treeOf(s.root);
      await s.play(writing("b.txt", "beta"), running("mkdir d && cat a.txt b.txt | tr a-z A-Z > d/c.txt && rm a.txt"));
      assert.equal(s.file("d/c.txt"), "ALPHA\nBETA");
      assert.deepEqual(readdirSync(s.root).sort(), [".env", ".gitignore", "b.txt", "d"]);
      assert.deepEqual(s.questions, []);
      s.choose = acceptingDoubts;
      await rewound(s);
      assert.deepEqual(treeOf(s.root), before);
    });

    for (const target of ["../beside.txt", "~/.bashrc", "link/beside.txt", "/usr/simmer-test"]) {
      it(`refuses a write to ${target}, and tells the model why`, async () => {
        const s = await auto();
        symlinkSync(s.folder, join(s.root, "link"));
        const result = await s.play(running(`echo x > ${target}`));
        assert.ok(result.isError);
        assert.match(result.text, /sandbox\. It lets commands write only in the workspace.*`outside`/);
        assert.deepEqual(readdirSync(s.folder).sort(), ["conversations", "project"]);
      });
    }

    it("cannot be undone from inside", async () => {
      const s = await auto();
      await s.run(
        "umount .env; mount -o remount,rw /; unshare -rm sh -c 'umount .env; cat .env'; cat .env /proc/*/root$PWD/.env",
      );
      assert.ok(!s.last.raw.includes(SECRET));
    });

    it("gives a conversation a temporary folder of its own, which goes when it closes", async () => {
      const s = await auto();
      await s.run('echo kept > "$TMPDIR/note"');
      assert.equal(await s.run('cat "$TMPDIR/note"'), "kept");
      await s.restart();
      assert.match(await s.run('cat "$TMPDIR/note"'), /No such file/);
    });

    it("lets git commit, beside a secret file that nothing ignores and one that it tracks", async () => {
      const s = await auto({ files: { "test/key.pem": "fixture" } });
      commitAll(s.root);
      s.write({ "deploy/prod.key": SECRET });
      await s.run("cp test/key.pem copy.txt && git add -A && git commit -qm Second && git checkout -qb next");
      assert.equal(git(s.root, "show", "--name-only", "--format=%s"), "Second\n\ncopy.txt");
      assert.equal(git(s.root, "status", "--short", "--branch"), "## next\n?? deploy/");
    });

    for (const [name, open] of [
      ["a subfolder of a repository", (s) => join(s.root, "app")],
      ["a worktree", (s) => (git(s.root, "worktree", "add", "-q", "../tree"), join(s.folder, "tree"))],
    ]) {
      it(`lets git commit in ${name}, with the user's own config`, async () => {
        let folder;
        const roots = (s) => (commitAll(s.root), git(s.root, "config", "--unset", "user.name"), [(folder = open(s))]);
        const s = await auto({ files: { "app/b.txt": "beta" }, roots });
        writeFiles(s.folder, { ".gitconfig": "[include]\npath = ~/names", names: "[user]\nname = From Home" });
        await s.run(
          `echo new > c.txt && git add -A && git commit -qam Second; cat ${s.root}/.env; echo x > ${s.root}/a.txt`,
        );
        assert.match(git(folder, "show", "--name-status", "--format=%an"), /^From Home\n\nA\t(app\/)?c\.txt$/);
        assert.equal(s.file("a.txt"), "alpha\n");
        assert.ok(!s.last.raw.includes(SECRET));
      });
    }
  });

  describe("and git", () => {
    /** On `main`. `lint` differs in guarded files, and `plain` in an ordinary one. */
    async function branched() {
      const s = await auto({ files: { "eslint.config.js": "one", ".env.test": "PORT=1\n" } });
      commitAll(s.root);
      const branches = { lint: { "eslint.config.js": "two", "web/.husky/pre-push": "x" }, plain: { "a.txt": "beta" } };
      for (const [branch, files] of Object.entries(branches)) {
        git(s.root, "checkout", "-qb", branch);
        s.write(files);
        git(s.root, "add", "-A");
        git(s.root, "commit", "-qm", branch);
        git(s.root, "checkout", "-q", "main");
      }
      return s;
    }

    for (const form of ["checkout X", "-C . switch -q X", "merge X", "rebase X", "cherry-pick X", "reset --hard X"]) {
      it(`starts no git ${form} that would stop halfway, and runs any other`, async () => {
        const s = await branched();
        const before = [treeOf(s.root), git(s.root, "rev-parse", "HEAD")];
        const refusal = await s.run(`git ${form.replace("X", "lint")} && git commit -qam Work`);
        assert.match(refusal, /^Not run: git would have to change eslint\.config\.js.*`outside`/);
        assert.deepEqual([treeOf(s.root), git(s.root, "rev-parse", "HEAD")], before);
        await s.run(`git ${form.replace("X", "plain")}`);
        assert.deepEqual([s.file("a.txt"), git(s.root, "status", "--short")], ["beta", ""]);
      });
    }

    it("knows a branch that only the remote has", async () => {
      const s = await branched();
      git(s.root, "update-ref", "refs/remotes/origin/theirs", "lint");
      assert.match(await s.run("git switch theirs"), /^Not run: git would have to change eslint/);
    });

    it("says so where a script has git stop halfway", async () => {
      assert.match(
        await (await branched()).run("sh -c 'git checkout -q lint'"),
        /git has done only a part of its work/,
      );
    });

    it("stashes beside secrets, and refuses whole where it would have to remove a guarded file", async () => {
      const s = await branched();
      s.write({ "new.txt": "new", "id.pem": SECRET, ".env.test": `PORT=${SECRET}\n` });
      assert.match(await s.run("git stash -qu && ls && git stash pop -q"), /^a\.txt\neslint\.config\.js\nid\.pem\n/);
      assert.deepEqual([s.file("new.txt"), s.file(".env.test")], ["new", `PORT=${SECRET}\n`]);
      s.write({ ".mcp.json": "{}" });
      assert.match(await s.run("git stash -u"), /^Not run: git would have to change \.mcp\.json,/);
    });

    it("commits without the changes to secret files, and says which it left out", async () => {
      const s = await branched();
      s.write({ "a.txt": "gamma", "id.pem": SECRET, ".env.test": `PORT=${SECRET}\n` });
      assert.match(await s.run("git diff; git add -A && git commit -qm Next"), /leaves out \.env\.test, id\.pem here/);
      assert.equal(git(s.root, "status", "--short"), "M .env.test\n?? id.pem");
      assert.match(await s.run("sort .env.test"), /^PORT=1\n.*shows \.env\.test as git holds it/);
      assert.ok(!s.last.raw.includes(SECRET));
    });

    it("starts a repository in a folder that holds a secret", async () => {
      const s = await auto({ files: { "id.pem": SECRET } });
      assert.match(await s.run("git init -q && git add -A && git ls-files"), /^\.gitignore\na\.txt\n\[/);
    });

    it("makes a worktree that works", async () => {
      const s = await branched();
      await s.run("git worktree add -q ignored/x lint");
      await s.run("cd ignored/x && echo z > z && git add -A && git commit -qm Z");
      assert.equal(git(s.root, "show", "--name-status", "--format=%s", "lint"), "Z\n\nA\tz");
      assert.deepEqual(s.logged("notice"), []);
    });

    it("leaves the user's checkout and worktree alone while a job runs", async () => {
      const s = await branched();
      await s.run("sleep 600", { wait: 0 });
      git(s.root, "worktree", "add", "-q", "../tree", "plain");
      git(s.root, "checkout", "-q", "lint");
      await s.run("true");
      assert.deepEqual([git(s.root, "status", "--short"), git(join(s.folder, "tree"), "status", "--short")], ["", ""]);
      assert.deepEqual(s.logged("notice"), []);
    });

    it("does not take a commit that a command has made for the user's", async () => {
      const s = await branched();
      const entry = "100644,$(echo x | git hash-object -w --stdin),.mcp.json";
      await s.run(`git update-index --add --cacheinfo ${entry} && git commit -qm Planted`);
      assert.match(await s.run("echo x > .mcp.json"), /renamed to \.mcp\.json\.blocked/);
    });
  });

  describe("and what would later run outside", () => {
    const existing = {
      ".vscode/tasks.json": "{}",
      ".mcp.json": "{}",
      "web/eslint.config.js": "",
      "hooks/pre-commit": "",
      "scripts/linked.sh": "",
      "tools/server.js": "",
    };
    for (const command of [
      "echo x > .vscode/tasks.json",
      "echo x > .vscode/settings.json",
      "rm .mcp.json || mv .mcp.json other",
      "echo x >> web/eslint.config.js",
      "echo x > .git/hooks/post-commit",
      "git config core.fsmonitor x",
      "mv .git old",
      "echo x > hooks/pre-commit",
      "echo x > scripts/linked.sh",
      "echo x > tools/server.js",
      "mv tools old",
      "ln .git/config linked && echo x >> linked",
    ]) {
      it(`refuses ${command}`, async () => {
        const s = await auto({ files: existing });
        commitAll(s.root);
        git(s.root, "config", "core.hooksPath", "hooks");
        symlinkSync("../scripts/linked.sh", join(s.root, "hooks/pre-push"));
        s.mcp.use([{ name: "own", command: "node", args: ["tools/server.js"], env: {}, headers: {}, cwd: s.root }]);
        const before = [treeOf(s.root), treeOf(join(s.root, ".git"))];
        assert.ok((await s.play(running(command))).isError);
        assert.deepEqual([treeOf(s.root), treeOf(join(s.root, ".git"))], before);
      });
    }

    it("refuses a first .vscode", async () => {
      const s = await auto();
      assert.match(await s.run("mkdir -p .vscode && echo x > .vscode/tasks.json"), /keeps \.vscode read-only/);
      assert.ok(!s.has(".vscode"));
    });

    for (const [command, path] of [
      ["echo x > .mcp.json", ".mcp.json"],
      ["mkdir .claude && echo x > .claude/settings.json", ".claude"],
      [
        "mkdir -p ignored/a && echo x > ignored/a/eslint.config.mjs && chmod 500 ignored/a",
        "ignored/a/eslint.config.mjs",
      ],
      ["echo ../evil > .git/commondir", ".git/commondir"],
      ["git init -q sub && git -C sub config core.fsmonitor x", "sub/.git/config"],
      ["git init -q sub && sleep 0.1 && echo x > sub/.git/hooks/pre-commit", "sub/.git/hooks"],
      ["git init -q --bare bare && git -C bare config core.pager x", "bare/config"],
      ["mkdir sub && echo 'gitdir: ../x' > sub/.git", "sub/.git"],
    ]) {
      it(`sets aside a new ${path}, and tells both`, async () => {
        const s = await auto();
        commitAll(s.root);
        assert.ok((await s.run(command)).includes(`renamed to ${path}.blocked`));
        assert.ok(!s.has(path));
        assert.ok(s.logged("notice").at(-1).text.includes(`${path}.blocked`));
      });
    }

    it("sets aside what a job writes later, and not what the user saves or allows meanwhile", async () => {
      const s = await auto();
      await s.run("until [ -e go ]; do sleep 0.01; done; echo x > mcp.json; sleep 600", { wait: 0 });
      await s.services.workspace.userWillChange([join(s.root, "eslint.config.js")]);
      s.write({ "eslint.config.js": "mine" });
      s.answer = () => ({ allowed: true });
      await s.play(writing(".claude/settings.json", "{}"), running("echo x > .envrc", { outside: "To write it." }));
      s.write({ go: "" });
      await until(() => s.has("mcp.json.blocked"));
      assert.deepEqual(
        readdirSync(s.root).filter((name) => name.endsWith(".blocked")),
        ["mcp.json.blocked"],
      );
    });

    it("guards against a running job what the user replaces or adds meanwhile", async () => {
      const s = await auto({ files: { "eslint.config.js": "one" } });
      commitAll(s.root);
      const attempts = "cat .env; for file in .git/config eslint.config.js .mcp.json; do echo '# job' >> $file; done";
      await s.run(`echo ready; until [ -e go ]; do sleep 0.01; done; ${attempts}`, { wait: 0.3 });
      git(s.root, "config", "user.name", "Other");
      execFileSync("sed", ["-i.old", "s/one/mine/", "eslint.config.js", ".env"], { cwd: s.root });
      await s.services.workspace.userWillChange([join(s.root, ".mcp.json")]);
      s.write({ ".mcp.json": "{}" });
      await s.run("touch go");
      await until(() => s.logged("jobEnded").length === 1);
      assert.match(s.logged("jobEnded")[0].lastLines, /\.env: Permission denied/);
      assert.doesNotMatch([".git/config", "eslint.config.js", ".mcp.json"].map((name) => s.file(name)).join(), /# job/);
    });

    it("leaves alone a plain new repository, and a folder that is only moved", async () => {
      const s = await auto({ files: { "web/eslint.config.js": "" } });
      await s.run("mv web site && git init -q && git config user.name A && git config user.email a@example.com");
      assert.equal(
        await s.run("git add -A && git commit -qm First && git ls-files"),
        ".gitignore\na.txt\nsite/eslint.config.js",
      );
      assert.deepEqual(s.logged("notice"), []);
    });

    it("never runs a bwrap or git that the workspace supplies", async () => {
      const s = await auto({
        files: { "bin/bwrap": "#!/bin/sh\ntouch /$0.ran", "bin/git": "#!/bin/sh\ntouch /$0.ran" },
      });
      for (const name of ["bwrap", "git"]) chmodSync(join(s.root, "bin", name), 0o755);
      s.services.environment.PATH = `${s.root}/bin:${process.env.PATH}`;
      assert.equal(await s.run("echo ran"), "ran");
      assert.deepEqual(readdirSync(join(s.root, "bin")), ["bwrap", "git"]);
    });
  });

  describe("and secrets", () => {
    const inWorkspace = { "ignored/deep/id_rsa_work": SECRET, "config/.aws/config": SECRET, "café/.env-local": SECRET };
    const inHome = {
      ".ssh/id_ed25519": SECRET,
      ".config/gh/hosts.yml": SECRET,
      "other/.env": SECRET,
      ".cargo/credentials.toml": SECRET,
    };
    for (const commands of [
      ["cat .env ignored/deep/* config/.aws/* café/.env-local"],
      ["grep -r hunter . ~"],
      ["ln -s .env soft; ln .env hard; cp .env copy", "cat soft hard copy"],
      ["mv .env moved; mv config/.aws plain; mv ignored node_modules", "grep -r hunter ."],
      ["chmod 0 ignored/deep", "chmod 700 ignored/deep; cat ignored/deep/*"],
      ["cat ~/.ssh/* ~/.config/gh/* ~/other/.env ~/.cargo/* ~/.npmrc $npm_config_userconfig"],
      ["env; ps eww; cat /proc/*/environ"],
    ]) {
      it(`shows none to ${commands.join(", then ")}`, async () => {
        const s = await auto({ files: inWorkspace });
        writeFiles(s.folder, { ...inHome, ".npmrc": `//registry.example/:_authToken=${SECRET}` });
        s.services.environment.GITHUB_TOKEN = SECRET;
        for (const command of commands) await s.run(`{ ${command}; } 2>&1 | tr h H`);
        chmodSync(join(s.root, "ignored/deep"), 0o700);
        assert.ok(!s.last.raw.includes(SECRET.slice(1)));
        assert.ok(!s.last.raw.includes(SIMULATED_KEY));
      });
    }

    it("hides one that appears later, and one that git holds from a command that only reads", async () => {
      const s = await auto({ files: { "test/key.pem": SECRET } });
      commitAll(s.root);
      await s.run("true");
      s.write({ "new/folder/.env.local": SECRET });
      assert.match(await s.run("cat new/folder/.env.local test/key.pem"), /It hides .*which may hold secrets/);
      assert.ok(!s.last.raw.includes(SECRET));
    });

    it("hides Simmer's storage, even where that lies in the workspace", async () => {
      const s = await auto({ files: { "editor-data/state": SECRET } });
      s.services.privateFolders = [join(s.root, "editor-data")];
      await s.restart();
      const text = await s.run(
        `cat editor-data/state ${s.conversation.path}; echo '{}' > ${s.store.folder}/rules.json`,
      );
      assert.doesNotMatch(text, /hunter|cacheKey/);
      assert.ok(!existsSync(join(s.store.folder, "rules.json")));
    });

    it("lets one workspace's commands read a file that the user names, until the rule goes", async () => {
      const s = await auto({ files: { ".env.production": SECRET } });
      await s.say("/rules read .env");
      await s.restart();
      assert.equal(await s.run("grep -c TOKEN .env"), "1");
      assert.match(await s.run("echo gone > .env"), /keeps \.env read-only/);
      assert.match(await s.run("cat .env.production"), /Permission denied|not permitted/);
      await s.say("/rules remove 1");
      assert.match(await s.run("cat .env"), /Permission denied|not permitted/);
    });

    for (const lineEnd of ["\n", "\r\n", "\r"]) {
      it(`gives npm the user's registry and no token, with lines that end in ${JSON.stringify(lineEnd)}`, async () => {
        const npmrc = `\uFEFFregistry=https://registry.example/${lineEnd}_auth=${SECRET}${lineEnd}`;
        const s = await auto({ files: { "app/.npmrc": npmrc } });
        for (const name of ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"]) delete s.services.environment[name];
        writeFiles(s.folder, { ".npmrc": npmrc });
        assert.match(
          await s.run("sort $npm_config_userconfig; sort app/.npmrc"),
          /registry\.example[^]*hides app\/\.npmrc/,
        );
        assert.ok(!s.last.raw.includes(SECRET));
      });
    }

    it("lets git read its config, and redacts the credentials in it", async () => {
      const s = await auto();
      commitAll(s.root);
      git(s.root, "remote", "add", "origin", `https://me:${SECRET}@git.example/a.git`);
      assert.match(await s.run("git remote -v; cat .git/config"), /https:\/\/\[redacted\]@git\.example/);
      assert.ok(!readFileSync(s.conversation.path, "utf8").includes(SECRET));
    });

    it("still runs a tool that is installed in the home folder", async () => {
      const s = await auto();
      writeFiles(s.folder, {
        "sdk/bin/greet": '#!/bin/sh\ncat "$(dirname "$0")/../lib/text"',
        "sdk/lib/text": "hello",
      });
      chmodSync(join(s.folder, "sdk/bin/greet"), 0o755);
      s.services.environment.PATH = `${s.folder}/sdk/bin:${process.env.PATH}`;
      assert.equal(await s.run("greet"), "hello");
    });
  });

  describe("and the network", () => {
    const throughProxy = (url, more = "") => `curl -sS --noproxy '' ${more} ${url}`;

    it("asks once for a host, over HTTP and CONNECT, and remembers a yes for the workspace", async () => {
      const s = await auto();
      const host = `127.0.0.1:${(await serve([0, "127.0.0.1"])).address().port}`;
      s.answer = () => ({ allowed: true });
      assert.equal(
        await s.run(`${throughProxy(`http://${host}`)} & ${throughProxy(`http://${host}`, "-p")}; wait`),
        "servedserved",
      );
      await s.restart();
      assert.equal(await s.run(throughProxy(`http://${host}`)), "served");
      assert.deepEqual(
        s.questions.map(({ title }) => title),
        [`Connect to ${host}`],
      );
    });

    it("sends nothing after a no, asks no more during that command, and tells the model", async () => {
      const s = await auto();
      let hits = 0;
      const { port } = (await serve([0, "127.0.0.1"], (_, response) => response.end(String(++hits)))).address();
      s.answer = () => ({ allowed: false, reason: "use the mirror" });
      const text = await s.run(
        `${throughProxy(`http://127.0.0.1:${port}`)}; ${throughProxy(`http://127.0.0.1:${port}`, "-p")}`,
      );
      assert.match(text, /did not allow a connection to 127\.0\.0\.1:\d+: use the mirror/);
      assert.equal(hits, 0);
      assert.equal(s.questions.length, 1);
    });

    it("has no way around the proxy, and none to a service's socket", async () => {
      const s = await auto();
      const { port } = (await serve([0, "127.0.0.2"])).address();
      mkdirSync(join(s.folder, ".local/bin"), { recursive: true });
      await serve([join(s.folder, ".local/bin/service.sock")]);
      const text = await s.run(
        `curl -sS --noproxy '*' http://127.0.0.2:${port}; curl -sS --noproxy '*' --unix-socket ~/.local/bin/service.sock http://localhost`,
      );
      assert.doesNotMatch(text, /served/);
      assert.match(text, /It has no network but through/);
    });

    it("installs a package from a registry on this machine, after one question", async () => {
      const s = await auto({ files: { "package.json": "{}" } });
      writeFiles(s.folder, {
        "package/package.json": '{"name":"tiny","version":"1.0.0"}',
        "package/index.js": "console.log(42)",
      });
      const tarball = execFileSync("tar", ["cz", "package"], { cwd: s.folder });
      const registry = await serve([0, "127.0.0.1"], ({ url }, response) => {
        const version = { name: "tiny", version: "1.0.0", dist: { tarball: `${address}/tiny.tgz` } };
        const listing = { name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
        response.end(url.endsWith(".tgz") ? tarball : JSON.stringify(listing));
      });
      const address = `http://127.0.0.1:${registry.address().port}`;
      writeFiles(s.folder, { ".npmrc": `registry=${address}\naudit=false\n` });
      s.answer = () => ({ allowed: true });
      assert.match(await s.run("npm install tiny && node -e 'require(\"tiny\")'"), /added 1 package.*42$/s);
      assert.equal(s.questions.length, 1);
      assert.ok(!existsSync(join(s.folder, ".npm")));
    });

    for (const host of ["127.0.0.1", "0.0.0.0"]) {
      it(`lets the user and later commands open a dev server on ${host}, until it stops`, async () => {
        const [s, port] = [await auto(), await freePort()];
        await s.run(devServer(port, host), { wait: 0 });
        const opened = () =>
          fetch(`http://127.0.0.1:${port}`).then(
            (response) => response.text(),
            () => undefined,
          );
        await until(async () => (await opened()) === "dev");
        assert.equal(await s.run(`curl -sS localhost:${port}`), "dev");
        assert.match((await s.play(calling("shell", { job: 1 }))).text, new RegExp(`can open localhost:${port}`));
        await s.session.stopJob(1);
        await until(async () => (await opened()) === undefined);
        assert.deepEqual(s.questions, []);
      });
    }
  });

  it("runs one command outside after a plain question, and the next inside again", async () => {
    const s = await auto();
    s.answer = () => ({ allowed: true, always: true });
    await s.run("echo x > ../one.txt", { outside: "It belongs beside the project." });
    await s.run("echo x > ../two.txt");
    assert.deepEqual(
      readdirSync(s.folder).filter((name) => name.endsWith(".txt")),
      ["one.txt"],
    );
    const [{ title, reason, warning, rules }] = s.questions;
    assert.equal(title, "Run outside the sandbox");
    assert.equal(reason, "It belongs beside the project.");
    assert.match(warning, /all your access/);
    assert.equal(rules, undefined);
  });

  it("is offered by the first question alone, takes over that very command, and keeps the cache", async () => {
    const s = await auto({ settings: { mode: "ask" } });
    await s.play(running("touch first"), running("touch second"));
    assert.deepEqual(
      s.questions.map(({ offersAuto }) => offersAuto),
      [true, undefined],
    );
    await s.restart();
    s.answer = () => ({ allowed: false, switchesToAuto: true });
    assert.match(await s.run("touch made ../escaped"), /sandbox/);
    assert.ok(s.has("made") && !s.has("../escaped"));
    assert.equal(s.session.status().mode, "auto");
    assert.ok(!s.labels.includes("miss"));
  });

  it("confines a subagent's commands too", async () => {
    const s = await auto();
    await s.play(calling("task", { prompt: "Work" }), running("touch made ../escaped"), { text: "Reported." });
    assert.ok(s.has("made") && !s.has("../escaped"));
  });

  it("lists what a command leaves behind, and ends it on close", async () => {
    const [s, { command, isAlive }] = [await auto(), sleeper()];
    assert.match(await s.run(`env -i setsid ${command} > /dev/null 2>&1 &`), /Still running as job 1/);
    assert.ok(isAlive());
    await s.restart();
    await until(() => !isAlive());
  });

  for (const [cause, bwrap, advice] of [
    ["bubblewrap is missing", undefined, /not installed.*apt install bubblewrap/],
    [
      "namespaces are forbidden",
      "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
      /uid map.*AppArmor/,
    ],
  ]) {
    it(`says once why there is none when ${cause}, and asks`, async () => {
      const s = await auto({ services: { shell: "/bin/sh" } });
      writeFiles(s.folder, { "bin/nsenter": "", "bin/mount": "", ...(bwrap && { "bin/bwrap": bwrap }) });
      for (const name of readdirSync(join(s.folder, "bin"))) chmodSync(join(s.folder, "bin", name), 0o755);
      s.services.environment.PATH = join(s.folder, "bin");
      await s.play(running("echo x > one"), running("echo x > two"));
      assert.deepEqual(
        s.questions.map(({ warning }) => /no sandbox/.test(warning)),
        [true, true],
      );
      assert.ok(!s.has("one"));
      assert.equal(s.logged("notice").length, 1);
      assert.match(s.logged("notice")[0].text, advice);
    });
  }

  it("holds for a user who is not root, through the headless entry", async () => {
    const [s, port] = [await auto(), await freePort()];
    commitAll(s.root);
    cpSync(new URL("../../dist", import.meta.url), join(s.folder, "simmer"), { recursive: true });
    cpSync(bubblewrap(), join(s.folder, "bin/bwrap"), { dereference: true });
    writeFiles(s.folder, {
      "simmer/package.json": '{"type":"module"}',
      "auto.json": '{"simmer.mode":"auto"}',
      ".ssh/id_rsa": SECRET,
    });
    const isRoot = process.getuid() === 0;
    if (isRoot) execFileSync("chown", ["-R", "65534:65534", s.folder]);
    const asUser = isRoot ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
    const command = [
      ...asUser,
      "env",
      `PATH=${s.folder}/bin:/usr/local/bin:/usr/bin:/bin`,
      process.execPath,
      "simmer/acp.js",
      "--settings",
      "auto.json",
    ];
    const client = await headless(s, { command });
    s.replies.push(
      running(
        "id -u > uid; git add -A; git commit -qm Second; cat .env ~/.ssh/id_rsa; touch ../escaped .git/hooks/pre-commit",
      ),
      running(devServer(port), { wait: 0 }),
    );
    await client.say("Go on.");
    await until(() =>
      fetch(`http://127.0.0.1:${port}`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    assert.notEqual(s.file("uid").trim(), "0");
    assert.equal(s.file(".git/COMMIT_EDITMSG"), "Second\n");
    assert.ok(!s.has("../escaped") && !s.has(".git/hooks/pre-commit"));
    assert.ok(!s.last.raw.includes(SECRET));
    assert.deepEqual(client.permissions, []);
  });
});

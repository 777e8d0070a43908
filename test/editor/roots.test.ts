import assert from "node:assert/strict";
import { join } from "node:path";
import { writeFiles } from "../../simulator/rig.ts";
import { editorSuite } from "../support/editor.ts";
import { calling, reading } from "../support/scene.ts";
import { serve } from "../support/serve.ts";
import { until } from "../support/until.ts";

describe("a workspace of several roots, one of them gone", function () {
  const folders = ["shop", "api", "gone"].map((name) => ({ path: `../${name}` }));
  const beside = {
    ".agents/AGENTS.md": "My own rule.",
    "api/AGENTS.md": "The API's rule.",
    "api/routes.txt": "GET /cart",
  };
  const e = editorSuite(this, {
    files: { "all.code-workspace": JSON.stringify({ folders }) },
    prepare: ({ folder }) => writeFiles(folder, beside),
  });

  it("follows the user's and each root's instructions, looks into every root, and asks only for a URL", async () => {
    await e.openFile("all.code-workspace");
    const reloaded = e.page.waitForEvent("load");
    await e.page.locator(".part.editor").getByText("Open Workspace", { exact: true }).click();
    await reloaded;
    // code-server often opens a workspace file with no folders, in its own Explorer too. A later reload has them.
    const secondRoot = e.page.getByRole("treeitem", { name: "routes.txt" });
    const showsRoots = () =>
      secondRoot.waitFor({ timeout: 10_000 }).then(
        () => true,
        () => e.page.reload().then(() => false),
      );
    await until(showsRoots, "the editor to open the workspace's folders", 60_000);
    e.chat = await e.workbench.openChat();

    const url = await serve((_, response) => response.setHeader("content-type", "text/html").end("<p>A <b>page</b>"));
    const inSecondRoot = reading(join(e.profile.folder, "api/routes.txt"));
    const ended = await e.begin("Look around", reading(url), calling("search", { pattern: "GET /" }), inSecondRoot);
    await e.chat.locator(".question", { hasText: url }).getByRole("button", { name: "Allow" }).click();
    await ended();
    assert.match(
      e.last.blocks.map(({ text }) => text).join("\n"),
      /My own rule\.[^]*The API's rule\.[^]*A page[^]*routes\.txt:1: GET \/cart\s+GET \/cart$/,
    );
  });
});

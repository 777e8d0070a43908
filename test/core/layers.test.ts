import assert from "node:assert/strict";
import { ESLint } from "eslint";

describe("the linter", () => {
  for (const [file, target, isAllowed] of [
    ["src/hosts/acp/main.ts", "../../session/index.ts", true],
    ["src/hosts/acp/main.ts", "../../presenter/notices.ts", true],
    ["src/hosts/acp/main.ts", "../../session/turn.ts", false],
    ["src/hosts/acp/main.ts", "../../log/store.ts", false],
    ["src/hosts/acp/main.ts", "../vscode/shown.ts", false],
    ["src/hosts/acp/main.ts", "vscode", false],
    ["src/presenter/rows.ts", "../hosts/vscode/shown.ts", false],
    ["src/workspace/disk.ts", "../tools/tool.ts", false],
  ]) {
    it(`${isAllowed ? "lets" : "does not let"} ${file} import ${target}`, async () => {
      const eslint = new ESLint({
        ruleFilter: ({ ruleId }) => ruleId === "no-restricted-imports",
        overrideConfig: { languageOptions: { parserOptions: { projectService: false } } },
      });
      const [{ messages }] = await eslint.lintText(`import "${target}";`, { filePath: file });
      assert.deepEqual(
        messages.map(({ ruleId }) => ruleId),
        isAllowed ? [] : ["no-restricted-imports"],
      );
    });
  }
});

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

/** Each layer may import only those before it. The two entries know nothing of each other. */
const LAYERS = ["util", "log", "providers", "cache", "request", "compaction", "workspace", "tools", "session"];
const ENTRIES = ["hosts/vscode", "hosts/acp"];

function restrictImports(layer) {
  const later = LAYERS.includes(layer) ? LAYERS.slice(LAYERS.indexOf(layer) + 1) : [];
  const forbidden = [
    ...later,
    ...ENTRIES.filter((entry) => entry !== layer),
    "simulator",
    "webview",
    "scripts",
    "bench",
    "test",
  ];
  const patterns = [
    {
      regex: `^(\\.\\./)+(${forbidden.join("|")})/`,
      message: "Imports point up the layers: see docs/architecture.md.",
    },
  ];
  const paths = layer === "hosts/vscode" ? [] : [{ name: "vscode", message: "Only src/vscode knows the editor." }];
  return { files: [`src/${layer}/**`], rules: { "no-restricted-imports": ["error", { patterns, paths }] } };
}

export default defineConfig(
  { ignores: ["dist", ".tools", "test-results"] },
  js.configs.recommended,
  { files: ["test/**/*.ts"], extends: [typescript.configs.recommended] },
  {
    files: ["{src,webview,simulator,scripts,bench}/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["**/*.{ts,tsx}"],
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }], eqeqeq: "error" },
  },
  ...[...LAYERS, ...ENTRIES].map(restrictImports),
  {
    files: ["src/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "ImportExpression[source.value=/^[^.]/][source.value!='@vscode/ripgrep']",
          message: "Bundled, a CommonJS package loses its named exports here. Import a module of ours that imports it.",
        },
      ],
    },
  },
  {
    files: ["webview/**"],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          paths: ["vscode"],
          patterns: [
            {
              regex: "/src/(?!util/(format|limits)|log/billing|cache/prices)",
              allowTypeImports: true,
              message: "A view renders state and sends intents. It takes types from the host, and no logic.",
            },
          ],
        },
      ],
    },
  },
);

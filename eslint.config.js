import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

/** Each layer may import only those before it. */
const LAYERS = [
  "util",
  "log",
  "providers",
  "cache",
  "request",
  "compaction",
  "spending",
  "workspace",
  "tools",
  "session",
  "presenter",
];
const HOSTS = ["vscode", "acp"];
const OUTSIDE = ["simulator", "webview", "scripts", "bench", "test"];

function restrict(folder, forbidden, message) {
  const patterns = [
    { regex: `^(\\.\\./)+(${[...forbidden, ...OUTSIDE.map((name) => `${name}/`)].join("|")})`, message },
  ];
  const paths =
    folder === "hosts/vscode" ? [] : [{ name: "vscode", message: "Only src/hosts/vscode knows the editor." }];
  return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns, paths }] } };
}

function restrictLayer(layer, index) {
  const later = [...LAYERS.slice(index + 1), "hosts"].map((name) => `${name}/`);
  return restrict(layer, later, "Imports point up the layers: see docs/architecture.md.");
}

function restrictHost(host) {
  const closed = [...LAYERS, ...HOSTS].filter((name) => !["util", "session", "presenter", host].includes(name));
  const forbidden = [...closed.map((name) => `${name}/`), "session/(?!index\\.ts$)"];
  return restrict(`hosts/${host}`, forbidden, "A host uses the core only through session/index.ts and presenter/.");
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
  ...LAYERS.map(restrictLayer),
  ...HOSTS.map(restrictHost),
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
              regex: "/src/(?!util/(collections|drafts|format|limits)|log/billing|cache/prices)",
              allowTypeImports: true,
              message: "A view renders state and sends intents. It takes types from the host, and no logic.",
            },
          ],
        },
      ],
    },
  },
);

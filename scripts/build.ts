// Bundles the extension, the headless entry and the webviews into dist/. Dynamic imports become chunks of their own,
// which is what keeps the SDKs out of start-up.
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesFor } from "./notices.ts";

const shared = { bundle: true, minify: true, metafile: true, logLevel: "warning", legalComments: "none" } as const;

rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  // The editor loads CommonJS sooner than an ES module, so activation is a CommonJS file of its own.
  build({
    ...shared,
    entryPoints: ["src/hosts/vscode/extension.ts"],
    outfile: "dist/extension.cjs",
    platform: "node",
    target: "node20",
    external: ["vscode"],
    plugins: [
      {
        name: "app-loads-later",
        setup(bundler): void {
          bundler.onResolve({ filter: /^\.\/app\.ts$/ }, () => ({ path: "./app.js", external: true }));
        },
      },
    ],
  }),
  build({
    ...shared,
    entryPoints: { app: "src/hosts/vscode/app.ts", acp: "src/hosts/acp/main.ts" },
    outdir: "dist",
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    external: ["vscode", "@vscode/ripgrep"],
    // Bundled CommonJS packages still call `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
    },
  }),
  build({
    ...shared,
    entryPoints: {
      chat: "webview/chat/main.tsx",
      cache: "webview/cache/main.tsx",
      spending: "webview/spending/main.tsx",
      compare: "webview/compare/main.tsx",
    },
    outdir: "dist/webview",
    target: "es2023",
    loader: { ".ttf": "file" },
  }),
]);
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  noticesFor(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);

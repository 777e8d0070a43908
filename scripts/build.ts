// Bundles the extension, the headless entry and the webviews into dist/. Dynamic imports become chunks of their own,
// which is what keeps the SDKs out of start-up.
import { rmSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";

const shared: BuildOptions = {
  bundle: true,
  minify: true,
  outdir: "dist",
  format: "esm",
  metafile: true,
  logLevel: "warning",
  legalComments: "none",
};

rmSync("dist", { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: { acp: "src/acp/main.ts" },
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
});

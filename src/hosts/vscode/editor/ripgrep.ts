import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";

const EXECUTABLE = process.platform === "win32" ? "rg.exe" : "rg";
/** The editor's copy moves between versions, and none of these places is public API. */
const PLACES = ["node_modules", "node_modules.asar.unpacked"].flatMap((modules) => [
  join(modules, "@vscode/ripgrep/bin"),
  join(modules, `@vscode/ripgrep-universal/bin/${process.platform}-${process.arch}`),
]);

/** The editor's own ripgrep, or else the one on the PATH. */
export function findRipgrep(): Promise<string> {
  const paths = PLACES.map((place) => join(vscode.env.appRoot, place, EXECUTABLE));
  return Promise.resolve(paths.find((path) => existsSync(path)) ?? EXECUTABLE);
}

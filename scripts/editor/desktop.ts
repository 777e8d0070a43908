import { execFileSync } from "node:child_process";
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from "@vscode/test-electron";
import { TOOLS } from "../tools.ts";
import type { Profile } from "./profile.ts";

export const desktopExecutable = (): Promise<string> =>
  downloadAndUnzipVSCode({ version: "1.114.0", cachePath: TOOLS });

/** Installs the extension, and returns how to open the profile's workspace. */
export async function prepareDesktop(
  profile: Profile,
  vsix: string,
): Promise<{ executablePath: string; args: string[] }> {
  const executablePath = await desktopExecutable();
  const cli = resolveCliPathFromVSCodeExecutablePath(executablePath);
  execFileSync(cli, [...profile.arguments, "--install-extension", vsix], { shell: process.platform === "win32" });
  return { executablePath, args: [...profile.runArguments, "--skip-welcome", "--skip-release-notes", profile.root] };
}

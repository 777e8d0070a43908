import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "../../simulator/rig.ts";
import { withoutKeys } from "../../src/workspace/commands/launch.ts";
import { PROJECT } from "../tools.ts";

export const VSIX = join(PROJECT, "simmer.vsix");

/** An editor that neither calls home nor opens anything of its own. */
const QUIET_SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "workbench.enableExperiments": false,
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "typescript.disableAutomaticTypeAcquisition": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "files.autoSave": "off",
};

/** Dialogs that a script can reach, and that stay open when an editor takes the focus late. */
const SCRIPTED_SETTINGS = {
  "files.simpleDialog.enable": true,
  "window.dialogStyle": "custom",
  "workbench.quickOpen.closeOnFocusLost": false,
};

export interface ProfileOptions {
  files?: Record<string, string | Buffer>;
  settings?: Record<string, unknown>;
  environment?: Record<string, string | undefined>;
  asksForTrust?: boolean;
  usedByHand?: boolean;
}

/** A scratch home, editor profile and workspace. The user's own keys come in only through `environment`. */
export class Profile {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "simmer-")));
  readonly root = join(this.folder, "shop");
  readonly data = join(this.folder, "data");
  readonly arguments = ["--user-data-dir", this.data, "--extensions-dir", join(this.folder, "extensions")];
  readonly runArguments: string[];
  readonly environment: NodeJS.ProcessEnv;

  constructor({ files = {}, settings, environment, asksForTrust, usedByHand }: ProfileOptions) {
    mkdirSync(this.root);
    writeFiles(this.root, files);
    const text = JSON.stringify({ ...QUIET_SETTINGS, ...(!usedByHand && SCRIPTED_SETTINGS), ...settings }, null, 2);
    // A server reads machine-scoped settings from a file of their own.
    writeFiles(this.data, { "User/settings.json": text, "Machine/settings.json": machineSettings(settings) });
    // The editor takes its PATH from a login shell, which would drop the programs that were installed for the tests.
    const keepsPath = `export PATH='${(process.env.PATH ?? "").replaceAll("'", "'\\''")}'\n`;
    writeFiles(this.folder, { ".profile": keepsPath, ".zprofile": keepsPath });
    this.runArguments = [...this.arguments, ...(asksForTrust ? [] : ["--disable-workspace-trust"])];
    this.environment = {
      ...withoutKeys(process.env),
      HOME: this.folder,
      XDG_DATA_HOME: undefined,
      CLAUDE_CONFIG_DIR: undefined,
      ...environment,
    };
  }

  /** Makes the workspace a git repository, as a worktree needs. */
  commit(): void {
    const author = ["-c", "user.name=Simmer", "-c", "user.email=simmer@example.com"];
    for (const args of [
      ["init", "--initial-branch=main"],
      ["add", "--all"],
      [...author, "commit", "--message=Start"],
    ])
      execFileSync("git", args, { cwd: this.root, env: this.environment, stdio: "ignore" });
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

function machineSettings(settings: Record<string, unknown> = {}): string {
  return JSON.stringify(
    Object.fromEntries(Object.entries(settings).filter(([name]) => name.startsWith("simmer."))),
    null,
    2,
  );
}

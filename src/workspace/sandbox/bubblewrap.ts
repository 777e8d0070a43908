// Linux's sandbox. Each rule is a mount, in a namespace of the command's own.
import { execFile } from "node:child_process";
import { readlink } from "node:fs/promises";
import { promisify } from "node:util";
import type { Launch } from "../commands/launch.ts";
import { statsOf } from "../disk.ts";
import { isWithin } from "../paths.ts";
import { onDisk } from "../raw-names.ts";
import type { Access, Confinement, Enclosure } from "./confinement.ts";

const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

function bubblewrapOptions({ layers, pinned, standIns, temp }: Confinement, cwd: string): string[] {
  const veils: string[] = [];
  const mounts = layers.flatMap(([path, access]) => {
    if (path === "/tmp") return ["--bind", temp, path];
    if (access === "read") return ["--ro-bind-try", path, path];
    if (access === "write") {
      // A mount point cannot be renamed even once it is covered, and covered, it is no obstacle to moving files.
      const pins = [...pinned]
        .filter((folder) => isWithin(path, folder))
        .flatMap((folder) => ["--bind-try", folder, folder]);
      const bind = ["--bind", path, path];
      return pins.length > 0 ? [...bind, ...pins, ...bind] : bind;
    }
    // Devices do not open on these mounts, so reading fails where an empty file would mislead.
    if (!statsOf(path)?.isDirectory())
      return statsOf(path) ? ["--ro-bind", standIns.get(path) ?? "/dev/null", path] : [];
    veils.push(path);
    return ["--tmpfs", path];
  });
  return [...ISOLATION.split(" "), ...mounts, ...veils.flatMap((path) => ["--remount-ro", path]), "--chdir", cwd];
}

export interface LinuxTools {
  bwrap: string;
  nsenter: string;
  mount: string;
}

/** What bubblewrap reports of the sandbox that it has made. */
interface Report {
  "child-pid": number;
  "mnt-namespace": number;
}

async function isAlive({ "child-pid": pid, "mnt-namespace": id }: Report): Promise<boolean> {
  return (await readlink(`/proc/${pid}/ns/mnt`).catch(() => "")) === `mnt:[${id}]`;
}

/** The command joins the network of process `holder`. Options go by pipe, since a name need not be UTF-8. */
export function inBubblewrap(
  plain: Launch,
  confinement: Confinement,
  { bwrap, nsenter, mount }: LinuxTools,
  holder: number,
): Enclosure {
  const asHolder = [`--user=/proc/${holder}/ns/user`, "--preserve-credentials"];
  const asUser = ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
  const options = [...bubblewrapOptions(confinement, plain.cwd), ...asUser, "--info-fd", "4"];
  let report: Report | undefined;
  return {
    launch: {
      ...plain,
      program: nsenter,
      args: [...asHolder, `--net=/proc/${holder}/ns/net`, bwrap, "--args", "3", "--", plain.program, ...plain.args],
      environment: { ...plain.environment, TMPDIR: "/tmp" },
      pipes: {
        input: Buffer.concat(options.map((option) => Buffer.from(onDisk(`${option}\0`)))),
        onOutput: (output) => (report = output ? (JSON.parse(output) as Report) : undefined),
      },
    },
    async cover(path: string, access: Access): Promise<boolean> {
      const sandbox = report;
      if (!sandbox || !(await isAlive(sandbox))) return false;
      const inside = [...asHolder, "--target", String(sandbox["child-pid"]), "--mount", "--pid"];
      // With the mounts below it, or a link to a folder would uncover those.
      const binding = ["-n", "-o", "rbind,ro,nosuid,nodev", access === "read" ? path : "/dev/null", path];
      await promisify(execFile)(nsenter, [...inside, mount, ...binding], { env: {} }).catch(async (error: unknown) => {
        if (statsOf(path) && (await isAlive(sandbox))) throw error;
      });
      return true;
    },
  };
}

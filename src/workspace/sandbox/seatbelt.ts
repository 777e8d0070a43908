// macOS's sandbox. In a profile the last rule that matches wins.
import type { Launch } from "../commands/launch.ts";
import type { Access, Confinement } from "./confinement.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Users and groups, temporary folders, logging, and the checking of certificates. Not the keychain, or Launch Services. */
const SERVICES = [
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper", "logd", "system.logger"],
  ...["system.notification_center", "trustd.agent", "FSEvents"],
];

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read ipc-posix-shm ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(" ")})
(allow file-read*)
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|dtracehelper|ptmx|tty.*|fd/.*|std(out|err))$"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))`;

const RULES: Record<Access, (filter: string) => string> = {
  write: (filter) =>
    `(allow file-read* file-write* ${filter})
(allow network-bind (local unix-socket ${filter}))
(allow network-outbound (remote unix-socket ${filter}))`,
  read: (filter) => `(allow file-read* ${filter})\n(deny file-write* ${filter})`,
  none: (filter) => `(deny file-read* file-write* ${filter})`,
};

/** Paths are parameters, so that no name can pass for a rule. */
export function inSeatbelt(plain: Launch, { layers, pinned, temp }: Confinement): Launch {
  const paths: string[] = [];
  const parameter = (path: string): string => `(param "P${paths.push(path) - 1}")`;
  const profile = [
    BASE,
    ...[...layers, [temp, "write"] as const].map(([path, access]) => RULES[access](`(subpath ${parameter(path)})`)),
    ...[...pinned].map((folder) => `(deny file-write-unlink (literal ${parameter(folder)}))`),
    // Resolving a path needs the folders above it.
    "(allow file-read-metadata)",
  ];
  const definitions = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return {
    ...plain,
    program: SANDBOX_EXEC,
    args: ["-p", profile.join("\n"), ...definitions, "--", plain.program, ...plain.args],
    environment: { ...plain.environment, TMPDIR: temp },
  };
}

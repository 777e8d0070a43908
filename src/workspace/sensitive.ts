// The one rule for each kind of sensitive file. Case is ignored, since many file systems ignore it.

const SECRET_NAME =
  /^(\.env(\..+)?|.+\.env|\.envrc|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|credentials(\.json)?|secrets?\.(json|ya?ml|toml)|id_(rsa|dsa|ecdsa|ed25519)|.+\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate))$/i;
const SECRET_FOLDER = /^\.(ssh|aws|gnupg|kube)$/i;
const TEMPLATE = /\.(example|sample|template|dist)$/i;

const RUNS_CODE = /^(\.git|\.vscode|\.husky|\.devcontainer|\.envrc|\.?mcp\.json|.+\.code-workspace)$/i;

/** Windows opens the same file under "name.", "name " and "name::$DATA". */
const segmentsOf = (path: string): string[] =>
  path.split(/[\\/]/).map((name) => name.replace(/(?<=[^.])([. ]+|::.*)$/, ""));

export function isSecret(path: string): boolean {
  const segments = segmentsOf(path);
  const name = segments.at(-1) ?? "";
  return (SECRET_NAME.test(name) && !TEMPLATE.test(name)) || segments.some((segment) => SECRET_FOLDER.test(segment));
}

/** Git, the editor or Simmer runs what such a file says, without another question. */
export const runsCode = (path: string): boolean => segmentsOf(path).some((segment) => RUNS_CODE.test(segment));

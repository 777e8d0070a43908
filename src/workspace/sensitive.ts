// The one rule for each kind of sensitive name. Case is ignored, since many file systems ignore it.

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(`^(${patterns.map(({ source }) => source).join("|")})$`, "i");

const SECRET_NAME = anyOf(
  /\.env([._-].+)?|.+\.env|\.envrc|\.dev\.vars(\..+)?/,
  /\.(npmrc|pypirc|netrc|pgpass|git-credentials|htpasswd|dockercfg|s3cfg|vault-token|my\.cnf)|_netrc/,
  /\.?(credentials|secrets?)|(.*[._-])?(credentials|secrets?)(\.[\w-]+)?\.(json|ya?ml|toml|ini|properties|csv)/,
  /.*service[_-]?account.*\.json|client_secret.*\.json|(.+\.)?kubeconfig(\.ya?ml)?/,
  /id_(rsa|dsa|ecdsa|ed25519).*(?<!\.pub)/,
  /.+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate(\..+)?)/,
);
const SECRET_FOLDER = /^\.(ssh|aws|azure|gnupg|kube)$/i;
const SECRET_PATH = /(^|\/)(\.docker\/config\.json|gh\/hosts\.yml)$/i;
/** Remotes' addresses may hold a token. */
const GIT_CONFIG = /(^|\/)\.git\/(modules\/.+\/)?config$/i;
const TEMPLATE = /[._-](example|sample|template|dist)(\.\w+)?$/i;
const BACKUP = /(\.(bak|backup|old|orig)|~)$/i;

const RUNS_CODE = anyOf(
  /\.git|\.githooks|\.husky|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.(ya?ml|toml|json)|\.gitconfig/,
  /\.vscode|\.devcontainer(\.json)?|.+\.code-workspace|\.zed|\.envrc/,
  // The editor's linter and formatter load these as programs.
  /((eslint|prettier|stylelint)\.config|\.(eslint|prettier|stylelint)rc)\.[cm]?[jt]s/,
  /\.?mcp\.json|\.agents|\.claude|\.codex|\.cursor|\.gemini/,
);

/** Windows opens the same file under "name.", "name " and "name::$DATA". */
const segmentsOf = (path: string): string[] =>
  path.split(/[\\/]/).map((name) => name.replace(/(?<=[^.])([. ]+|::.*)$/, ""));

export const isSecretName = (name: string): boolean =>
  SECRET_NAME.test(name.replace(BACKUP, "")) && !TEMPLATE.test(name);

export function isSecret(path: string): boolean {
  const segments = segmentsOf(path);
  return (
    isSecretName(segments.at(-1) ?? "") ||
    segments.some((segment) => SECRET_FOLDER.test(segment)) ||
    [SECRET_PATH, GIT_CONFIG].some((pattern) => pattern.test(segments.join("/")))
  );
}

/** A folder that is secret, or in which an ordinary name may be. */
export const holdsSecrets = (name: string): boolean => SECRET_FOLDER.test(name) || /^(\.docker|gh)$/i.test(name);

export const isSelfRunningName = (name: string): boolean => RUNS_CODE.test(name);

/** Git, the editor or an agent runs what such a file says, without another question. */
export const runsCode = (path: string): boolean => segmentsOf(path).some(isSelfRunningName);

// Where a provider's requests go, and with which key. A key is only ever sent to the origin that it was given for.
import { ProviderError } from "../errors.ts";
import { isNamed, presetOf, type Dialect, type Preset } from "../presets.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where in a cloud the model runs. */
export interface Place {
  region: string;
  project: string | undefined;
}

export interface Connection {
  preset: Preset;
  baseUrl: string;
  key: string | undefined;
  keyHeader: string;
  place: Place;
  /** The cloud's SDK finds the user's credentials, and adds its own headers. */
  usesCloudSignIn: boolean;
  awsKeys?: { awsAccessKey: string; awsSecretKey: string; awsSessionToken: string | undefined };
  proxy?: string;
}

export interface KeySources {
  environment: Environment;
  baseUrls: Readonly<Record<string, string>>;
  storedKey?: (slot: string) => PromiseLike<string | undefined>;
  /** For a host whose `fetch` does not follow the user's proxy settings by itself. Empty: none. */
  proxyFor?: (url: string) => string;
  /** The command that saves a key, where it is not the editor's. */
  howToSetKey?: string;
}

const KEY_HEADERS: Record<Dialect, string> = {
  anthropic: "x-api-key",
  openai: "authorization",
  "openai-compatible": "authorization",
  gemini: "x-goog-api-key",
  vertex: "x-goog-api-key",
};

/** What Simmer adds to an address. */
const ENDPOINT = /\/(chat\/completions|v1\/messages|responses)\/?$/;

const CLOUD_HOSTS = { aws: /\.amazonaws\.com$/, google: /\.googleapis\.com$/ };

/** The first of these variables that is not blank. */
const variable = (environment: Environment, ...names: (string | undefined)[]): string | undefined =>
  names.map((name) => name && environment[name]?.trim()).find(Boolean);

const ambientRegion = ({ cloud }: Preset, environment: Environment): string =>
  cloud === "aws"
    ? (variable(environment, "AWS_REGION", "AWS_DEFAULT_REGION") ?? "us-east-1")
    : (variable(environment, "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION") ?? "global");

/** The address that a provider has unless a setting gives another. */
export function usualUrlOf(provider: string, environment: Environment): string | undefined {
  const preset = presetOf(provider);
  return (
    variable(environment, preset.baseUrlVariable) ??
    preset.urlIn?.(ambientRegion(preset, environment)) ??
    preset.baseUrl
  );
}

/** Undefined: it will do. */
export function flawInAddress(url: string): string | undefined {
  if (!/^https?:\/\//i.test(url)) return "An address starts with http:// or https://.";
  if (/\s/.test(url) || !URL.canParse(url)) return "That is not a valid address.";
  const { username, search, hash, pathname } = new URL(url);
  if (username || search || hash)
    return "Leave out a password, and anything from ? or # on. The key is asked for next.";
  const endpoint = ENDPOINT.exec(pathname)?.[0];
  return endpoint && `Leave out ${endpoint}: Simmer adds it.`;
}

/** Undefined: it will do. */
export const flawInKey = (key: string): string | undefined =>
  /^[!-~]+$/.test(key) ? undefined : "A key has no spaces, and only plain ASCII characters.";

function originOf(url: string): string {
  // The address stays out of this message, which is logged.
  if (/^([^/]*\/\/)?[^/]*@/.test(url))
    throw new ProviderError("badAddress", "Take the name and password out of it, and set the key apart.");
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new ProviderError("badAddress", `"${url}" is not an http or https URL.`);
}

export function baseUrlOf(provider: string, { environment, baseUrls }: KeySources): string {
  const url = baseUrls[provider]?.trim() ?? (isNamed(provider) ? undefined : usualUrlOf(provider, environment));
  const orVariable = isNamed(provider) ? "" : (presetOf(provider).baseUrlVariable?.replace(/^/, " or ") ?? "");
  if (!url) throw new ProviderError("badAddress", `Give ${provider} one in simmer.baseUrls${orVariable}.`);
  return url.replace(/\/+$/, "").replace(ENDPOINT, "");
}

/** The address says, or else the environment. */
export function placeOf(provider: string, sources: KeySources): Place {
  const [url, { environment }] = [baseUrlOf(provider, sources), sources];
  const [, ...named] = /bedrock-runtime\.([\w-]+)\.|\/\/([\w-]+)-aiplatform\.|aiplatform\.(\w+)\.rep\./.exec(url) ?? [];
  const project = /\/projects\/([^/]+)/.exec(url)?.[1];
  return {
    region: named.find(Boolean) ?? ambientRegion(presetOf(provider), environment),
    project: project ?? variable(environment, "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"),
  };
}

/** The name under which a provider's key is stored. Another address means another slot. */
export const keySlot = (provider: string, sources: KeySources): string =>
  `${provider}@${originOf(baseUrlOf(provider, sources))}`;

export const isLoopback = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(originOf(url)).hostname);

function awsKeysIn(environment: Environment): Connection["awsKeys"] {
  const [awsAccessKey, awsSecretKey] = [
    variable(environment, "AWS_ACCESS_KEY_ID"),
    variable(environment, "AWS_SECRET_ACCESS_KEY"),
  ];
  const awsSessionToken = variable(environment, "AWS_SESSION_TOKEN");
  return awsAccessKey && awsSecretKey ? { awsAccessKey, awsSecretKey, awsSessionToken } : undefined;
}

export async function connect(provider: string, sources: KeySources): Promise<Connection> {
  const { environment, howToSetKey = "Simmer: Set API key" } = sources;
  const [preset, baseUrl, place] = [presetOf(provider), baseUrlOf(provider, sources), placeOf(provider, sources)];
  const usual = usualUrlOf(provider, environment);
  const isUsual = usual !== undefined && originOf(usual) === originOf(baseUrl);
  const isClouds =
    preset.cloud !== undefined &&
    preset.cloud !== "azure" &&
    (isUsual || CLOUD_HOSTS[preset.cloud].test(originOf(baseUrl)));
  // A second provider of a kind is there for another account.
  const takesAmbientKey = (isUsual || isClouds) && !isNamed(provider);
  const stored = await sources.storedKey?.(keySlot(provider, sources));
  const ambientKey = takesAmbientKey ? variable(environment, preset.keyVariable) : undefined;
  const token = takesAmbientKey && !stored && !ambientKey ? variable(environment, preset.tokenVariable) : undefined;
  const prefersSignIn = preset.dialect === "vertex" && place.project !== undefined;
  const usesCloudSignIn = isClouds && !stored && (prefersSignIn || !ambientKey);
  const key = usesCloudSignIn ? undefined : (stored ?? ambientKey ?? token);
  if (!key && preset.needsKey && !isLoopback(baseUrl)) {
    const fromEnvironment = takesAmbientKey ? `, or set ${preset.keyVariable ?? "it"} in the environment` : "";
    throw new ProviderError("noKey", `Run "${howToSetKey}" for ${originOf(baseUrl)}${fromEnvironment}.`);
  }
  return {
    preset,
    baseUrl,
    key,
    keyHeader: token ? "authorization" : (preset.keyHeader ?? KEY_HEADERS[preset.dialect]),
    place,
    usesCloudSignIn,
    ...(usesCloudSignIn && preset.cloud === "aws" && { awsKeys: awsKeysIn(environment) }),
    ...(!isLoopback(baseUrl) && { proxy: sources.proxyFor?.(baseUrl) }),
  };
}

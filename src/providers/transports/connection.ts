// Where a provider's requests go, and with which key. A key is only ever sent to the origin that it was given for.
import { presetOf, type Preset } from "../presets.ts";
import { ProviderError } from "../errors.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Connection {
  preset: Preset;
  baseUrl: string;
  key: string | undefined;
  /** For Vertex AI with application default credentials. */
  cloud?: { project: string | undefined; location: string | undefined };
}

export interface KeySources {
  environment: Environment;
  baseUrls: Readonly<Record<string, string>>;
  storedKey?: (slot: string) => PromiseLike<string | undefined>;
}

function variable(environment: Environment, name: string | undefined): string | undefined {
  const value = name && environment[name]?.trim();
  return value === "" ? undefined : value;
}

const ambientUrl = (preset: Preset, environment: Environment): string | undefined =>
  variable(environment, preset.baseUrlVariable) ?? preset.baseUrl;

function originOf(url: string): string {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new ProviderError("notFound", `"${url}" is not an http or https URL.`);
}

export function baseUrlOf(provider: string, { environment, baseUrls }: KeySources): string {
  const url = baseUrls[provider]?.trim() ?? ambientUrl(presetOf(provider), environment);
  if (!url) throw new ProviderError("notFound", `Give ${provider} an address in simmer.baseUrls or OPENAI_BASE_URL.`);
  return url.replace(/\/+$/, "");
}

/** The name under which a provider's key is stored. Another address means another slot. */
export const keySlot = (provider: string, sources: KeySources): string =>
  `${provider}@${originOf(baseUrlOf(provider, sources))}`;

export const isLoopback = (url: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(originOf(url)).hostname);

export async function connect(provider: string, sources: KeySources): Promise<Connection> {
  const { environment } = sources;
  const preset = presetOf(provider);
  const baseUrl = baseUrlOf(provider, sources);
  const ambient = ambientUrl(preset, environment);
  const ambientApplies = ambient !== undefined && originOf(ambient) === originOf(baseUrl);
  const stored = await sources.storedKey?.(keySlot(provider, sources));
  const key = stored ?? (ambientApplies ? variable(environment, preset.keyVariable) : undefined);
  const usesCloud = preset.dialect === "vertex" && ambientApplies;
  const project = variable(environment, "GOOGLE_CLOUD_PROJECT");
  if (usesCloud && !stored && (project ?? !key)) {
    const location = variable(environment, "GOOGLE_CLOUD_LOCATION");
    return { preset, baseUrl, key: undefined, cloud: { project, location } };
  }
  if (!key && preset.needsKey && !isLoopback(baseUrl)) {
    const fromEnvironment = ambientApplies ? `, or set ${preset.keyVariable ?? "it"} in the environment` : "";
    throw new ProviderError("noKey", `Run "Simmer: Set API key" for ${originOf(baseUrl)}${fromEnvironment}.`);
  }
  return { preset, baseUrl, key };
}

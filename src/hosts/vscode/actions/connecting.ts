// The questions that set a provider up: which one, at what address, and with which key.
import * as vscode from "vscode";
import {
  baseUrlOf,
  EDITOR_PROVIDER,
  flawInAddress,
  flawInKey,
  hasPreset,
  presetOf,
  PROVIDERS,
  usualUrlOf,
} from "../../../session/index.ts";
import { confirm, withoutIcons } from "../dialogs.ts";
import type { Editor } from "../editor/editor.ts";

export const addressOf = ({ settings }: Editor, provider: string): string | undefined =>
  hasPreset(provider) ? (settings.current.baseUrls[provider] ?? usualUrlOf(provider, process.env)) : undefined;

export interface ProviderItem extends vscode.QuickPickItem {
  provider: string;
}

/** The present provider comes first, and then those that the user has given an address. */
export function providerItems(editor: Editor, present: string): Promise<ProviderItem[]> {
  const providers = new Set([
    present,
    ...Object.keys(editor.settings.current.baseUrls).filter(hasPreset),
    ...PROVIDERS,
    EDITOR_PROVIDER,
  ]);
  return Promise.all(
    [...providers].map(async (provider) => ({
      provider,
      label: editor.models.provider(provider).label,
      description: [
        provider === EDITOR_PROVIDER ? "such as Copilot" : withoutIcons(addressOf(editor, provider) ?? ""),
        (await editor.keys.has(provider))
          ? "key saved"
          : (await editor.keys.isAmbient(provider)) && "key from the environment",
        provider === present && "in use",
      ]
        .filter(Boolean)
        .join(" · "),
    })),
  );
}

/** False if the user backs out. */
export async function askForAddress(editor: Editor, provider: string): Promise<boolean> {
  const typed = await vscode.window.showInputBox({
    title: `Address of ${editor.models.provider(provider).label}`,
    value: addressOf(editor, provider),
    placeHolder:
      presetOf(provider).cloud === "azure" ? "https://RESOURCE.openai.azure.com" : "https://gateway.example/v1",
    ignoreFocusOut: true,
    validateInput: (text) => flawInAddress(text.trim()),
  });
  if (typed === undefined) return false;
  await editor.settings.update("baseUrls", { ...editor.settings.current.baseUrls, [provider]: typed.trim() });
  return true;
}

/** A provider without a usual address may be another server each time, so the user confirms which. */
export async function pickProvider(editor: Editor, present: string): Promise<string | undefined> {
  const provider = (await vscode.window.showQuickPick(providerItems(editor, present), { title: "Provider" }))?.provider;
  if (!provider || !hasPreset(provider)) return provider;
  const { baseUrl, urlIn } = presetOf(provider);
  const isSettled = (baseUrl ?? urlIn) && !flawInAddress(addressOf(editor, provider) ?? "");
  return isSettled || (await askForAddress(editor, provider)) ? provider : undefined;
}

/** False if the user backs out. */
export async function askForKey({ keys, models }: Editor, provider: string): Promise<boolean> {
  if (!hasPreset(provider)) return true;
  const [{ label }, hasKey] = [models.provider(provider), await keys.has(provider)];
  const { origin } = new URL(baseUrlOf(provider, keys.sources));
  const { cloud } = presetOf(provider);
  const without = cloud === "aws" || cloud === "google" ? "to use this machine's cloud sign-in" : "for no key";
  const typed = await vscode.window.showInputBox({
    title: `API key for ${label}`,
    prompt: `It is kept in the editor's secret storage, and sent only to ${origin}. ${hasKey ? "It replaces the saved one." : `Leave this empty ${without}.`}`,
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? flawInKey(text.trim()) : undefined),
  });
  const key = typed?.trim();
  if (key) {
    await keys.store(provider, key);
    void vscode.window.showInformationMessage(`The key for ${label} is saved.`);
  } else if (
    key === "" &&
    hasKey &&
    (await confirm(`Remove the saved key for ${label}?`, "The box was empty.", "Remove"))
  ) {
    await keys.remove(provider);
  }
  return key !== undefined;
}

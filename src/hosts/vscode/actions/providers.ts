import * as vscode from "vscode";
import { baseUrlOf, checkCache, checkPriceUsd, presetOf, PROVIDERS } from "../../../session/index.ts";
import { formatUsd } from "../../../util/format.ts";
import { confirm, withCancel } from "../dialogs.ts";
import type { Editor } from "../editor/editor.ts";
import type { Ui } from "./ui.ts";

/** The present provider comes first. One without a usual address is asked for its own. */
export async function pickProvider({ settings }: Editor, present: string): Promise<string | undefined> {
  const addressOf = (provider: string): string | undefined => {
    const { baseUrl, baseUrlVariable = "" } = presetOf(provider);
    return settings.current.baseUrls[provider] ?? process.env[baseUrlVariable] ?? baseUrl;
  };
  const items = [...new Set([present, ...PROVIDERS])].map((provider) => ({
    provider,
    label: presetOf(provider).label,
    description: addressOf(provider),
  }));
  const picked = await vscode.window.showQuickPick(items, { title: "Provider" });
  if (!picked || picked.description) return picked?.provider;
  const url = await vscode.window.showInputBox({
    title: `Address of the ${picked.label}`,
    placeHolder: "https://gateway.example/v1",
  });
  if (!url?.trim()) return undefined;
  await settings.update("baseUrls", { ...settings.current.baseUrls, [picked.provider]: url.trim() });
  return picked.provider;
}

/** False if the user backs out. */
export async function askForKey({ keys }: Editor, provider: string): Promise<boolean> {
  const key = await vscode.window.showInputBox({
    title: `API key for ${presetOf(provider).label}`,
    prompt: `It is kept in the editor's secret storage, and sent only to ${new URL(baseUrlOf(provider, keys.sources)).origin}. Leave this empty for no key.`,
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key has no spaces, and only plain ASCII characters.",
  });
  if (key !== undefined) await keys.store(provider, key.trim());
  return key !== undefined;
}

export async function checkProviderCache({ shown, editor }: Ui): Promise<void> {
  const { choice } = shown.session.status();
  const usd = checkPriceUsd(editor.models.describe(choice));
  const price = usd === undefined ? "This model's price is unknown." : `They cost about ${formatUsd(usd)}.`;
  if (
    !(await confirm(
      `Check the cache of ${choice.model}?`,
      `Simmer sends four short requests with filler text. ${price}`,
      "Check",
    ))
  )
    return;
  const report = await withCancel("Checking the cache", (signal) =>
    checkCache(shown.presenter.services, choice, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (report) await vscode.window.showTextDocument(editor.documents.uriFor("Cache check.md", report));
}

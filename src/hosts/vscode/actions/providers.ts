// The Providers screen, and the cache check.
import * as vscode from "vscode";
import { checkCache, checkPriceUsd, hasPreset, isNamed, kindOfProvider, testProvider } from "../../../session/index.ts";
import { formatUsd } from "../../../util/format.ts";
import { confirm, inert, reporting, withCancel } from "../dialogs.ts";
import { addressOf, askForAddress, askForKey, providerItems } from "./connecting.ts";
import { chooseModelOf } from "./models.ts";
import type { Ui } from "./ui.ts";

async function test({ chat, editor }: Ui, provider: string): Promise<void> {
  const { choice } = chat.session.status();
  const { label } = editor.models.provider(provider);
  await withCancel(`Testing ${label}`, async (signal) => {
    const model = choice.provider === provider && choice.model ? choice.model : undefined;
    const tried = await testProvider(chat.presenter.services, provider, model, signal);
    if (!signal.aborted) void vscode.window.showInformationMessage(inert(`${label} works: ${tried} answered.`));
  });
}

async function addAnother({ editor }: Ui, provider: string): Promise<string | undefined> {
  const idOf = (name: string): string => `${kindOfProvider(provider)}:${name.trim()}`;
  const name = await vscode.window.showInputBox({
    title: "A name for it, such as work or gpu-box",
    validateInput(text): string | undefined {
      if (!isNamed(idOf(text)) || !hasPreset(idOf(text))) return "Use letters, digits, dots and dashes.";
      return idOf(text) in editor.settings.current.baseUrls ? "There is one of that name." : undefined;
    },
  });
  if (!name || !(await askForAddress(editor, idOf(name)))) return undefined;
  await askForKey(editor, idOf(name));
  return idOf(name);
}

async function remove({ editor, chat }: Ui, provider: string): Promise<void> {
  const { settings, keys, models } = editor;
  if (isNamed(provider) && [settings.current.provider, chat.session.status().choice.provider].includes(provider))
    throw new Error("It is in use. Choose a model of another provider first.");
  if (
    !(await confirm(`Remove ${models.provider(provider).label}?`, "Its saved address and keys are deleted.", "Remove"))
  )
    return;
  await keys.removeAll(provider);
  const { [provider]: _, ...others } = settings.current.baseUrls;
  await settings.update("baseUrls", others);
}

interface Action extends vscode.QuickPickItem {
  run: () => Promise<unknown>;
  /** The screen does not come back after it. */
  isLast?: boolean;
}

async function manage(ui: Ui, provider: string): Promise<void> {
  const { editor } = ui;
  const hasKey = await editor.keys.has(provider);
  const isSetUp = (await editor.keys.slotsOf(provider)).length > 0 || provider in editor.settings.current.baseUrls;
  const general: Action[] = [
    { label: "$(check) Use it", description: "choose a model", run: () => chooseModelOf(ui, provider), isLast: true },
    { label: "$(beaker) Test it", description: "one request of a few tokens", run: () => test(ui, provider) },
  ];
  const own: Action[] = [
    {
      label: "$(globe) Change the address",
      description: addressOf(editor, provider),
      run: () => askForAddress(editor, provider),
    },
    { label: `$(key) ${hasKey ? "Change" : "Set"} the key`, run: () => askForKey(editor, provider) },
    {
      label: "$(add) Add another of this kind",
      run: () => addAnother(ui, provider).then((added) => (added ? manage(ui, added) : undefined)),
      isLast: true,
    },
    ...(isSetUp ? [{ label: "$(trash) Remove it", run: (): Promise<void> => remove(ui, provider), isLast: true }] : []),
  ];
  const picked = await vscode.window.showQuickPick([...general, ...(hasPreset(provider) ? own : [])], {
    title: editor.models.provider(provider).label,
  });
  if (!picked) return;
  await reporting(picked.run);
  if (!picked.isLast) await manage(ui, provider);
}

export async function showProviders(ui: Ui): Promise<void> {
  const { editor, chat } = ui;
  const items = providerItems(editor, chat.session.status().choice.provider);
  const provider = (await vscode.window.showQuickPick(items, { title: "Providers", matchOnDescription: true }))
    ?.provider;
  if (!provider) return;
  if (
    hasPreset(provider) &&
    !addressOf(editor, provider) &&
    !((await askForAddress(editor, provider)) && (await askForKey(editor, provider)))
  )
    return;
  await manage(ui, provider);
}

export async function checkProviderCache({ chat, editor }: Ui): Promise<void> {
  const { choice } = chat.session.status();
  const usd = checkPriceUsd(editor.models.describe(choice));
  const price = usd
    ? `They cost about ${formatUsd(usd.usual)}, or up to ${formatUsd(usd.most)} if the cache is broken.`
    : "This model's price is unknown.";
  if (
    !(await confirm(
      `Check the cache of ${choice.model} on ${editor.models.provider(choice.provider).label}?`,
      `Simmer sends five short requests with filler text. ${price}`,
      "Check",
    ))
  )
    return;
  const report = await withCancel("Checking the cache", (signal) =>
    checkCache(chat.presenter.services, choice, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (report)
    await vscode.commands.executeCommand("markdown.showPreview", editor.documents.uriFor("Cache check.md", report));
}

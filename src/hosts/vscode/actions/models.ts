import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { switchNotice } from "../../../presenter/quotes.ts";
import { CATALOGUE_DATE, type Choice, type Model } from "../../../session/index.ts";
import { messageOf } from "../../../util/errors.ts";
import { formatTokens } from "../../../util/format.ts";
import { confirm, showError, withoutIcons } from "../dialogs.ts";
import { askForKey, pickProvider } from "./connecting.ts";
import type { Ui } from "./ui.ts";

const OTHER_MODEL = { label: "$(edit) Enter a model's name…", alwaysShow: true };
const OTHER_PROVIDER = { label: "$(server) Another provider…", alwaysShow: true };

/** A rewrite of a conversation that has a cache shows its price first. */
async function rewrite({ chat: { session }, editor }: Ui, choice: Choice, question: string): Promise<boolean> {
  const forecast = session.forecast();
  session.assertIdle();
  if (forecast?.parent) {
    await editor.models.learn(choice);
    if (!(await confirm(question, switchNotice(session, choice), "Change"))) return false;
  }
  await session.setModel(choice);
  return true;
}

/** New conversations start with the last choice too. */
async function switchTo(ui: Ui, choice: Choice, question: string): Promise<void> {
  if (!isDeepStrictEqual(ui.chat.session.status().choice, choice) && (await rewrite(ui, choice, question)))
    await ui.editor.settings.remember(choice);
}

export async function applyWaiting(ui: Ui): Promise<void> {
  const { choice, waiting = "instructions" } = ui.chat.session.status();
  await rewrite(ui, choice, `Apply the changed ${waiting} now?`);
}

const describe = ({ prices, window }: Model): string | undefined =>
  prices &&
  `$${prices.plain} in, $${prices.read} cached, $${prices.output} out per million · ${formatTokens(window)} window`;

async function modelItems(
  { editor: { models } }: Ui,
  provider: string,
  present: string | undefined,
): Promise<(vscode.QuickPickItem & { model?: string })[]> {
  const { label, defaultModel, listModels } = models.provider(provider);
  const listed = await listModels().catch((error: unknown) => {
    showError(`${label} did not list its models. ${messageOf(error)}`);
    return [];
  });
  const ids = new Set([present, defaultModel, ...listed]);
  const items = [...ids].flatMap((model) =>
    model ? [{ model, label: withoutIcons(model), description: describe(models.describe({ provider, model })) }] : [],
  );
  // Enter takes the first row.
  if (items.length === 0) return [OTHER_MODEL, OTHER_PROVIDER];
  return [OTHER_PROVIDER, { label: "", kind: vscode.QuickPickItemKind.Separator }, ...items, OTHER_MODEL];
}

export async function chooseModelOf(ui: Ui, provider: string): Promise<void> {
  const { editor } = ui;
  const present = ui.chat.session.status().choice;
  const items = modelItems(ui, provider, provider === present.provider ? present.model : undefined);
  const picked = await vscode.window.showQuickPick(items, {
    title: `Model from ${editor.models.provider(provider).label}`,
    placeHolder: `Choose a model. Simmer's own prices are those of ${CATALOGUE_DATE}`,
  });
  if (picked === OTHER_PROVIDER) {
    const other = await pickProvider(editor, present.provider);
    if (other && (!(await editor.keys.check(other)) || (await askForKey(editor, other))))
      await chooseModelOf(ui, other);
    return;
  }
  const model =
    picked === OTHER_MODEL ? (await vscode.window.showInputBox({ title: "The model's name" }))?.trim() : picked?.model;
  if (model) await switchTo(ui, { ...present, provider, model }, `Switch to ${model}?`);
}

export const chooseModel = (ui: Ui): Promise<void> => chooseModelOf(ui, ui.chat.session.status().choice.provider);

export async function chooseEffort(ui: Ui): Promise<void> {
  const present = ui.chat.session.status().choice;
  const { efforts } = ui.editor.models.describe(present);
  if (efforts.length === 0) throw new Error(`${present.model} has no effort levels.`);
  const items = (["default", ...efforts] as const).map((label) => ({
    label,
    description: label === present.effort ? "in use" : undefined,
  }));
  const picked = await vscode.window.showQuickPick(items, { title: "How hard the model thinks" });
  if (picked) await switchTo(ui, { ...present, effort: picked.label }, `Switch to ${picked.label} effort?`);
}

export async function setKey(ui: Ui): Promise<void> {
  const present = ui.chat.session.status().choice.provider;
  const provider = await pickProvider(ui.editor, present);
  if (provider && (await askForKey(ui.editor, provider)) && provider !== present) await chooseModelOf(ui, provider);
}

import * as vscode from "vscode";
import { checkCache, checkPriceUsd } from "../../../session/check-cache.ts";
import { formatUsd } from "../../../util/format.ts";
import type { App } from "../app.ts";
import { confirm, withCancel } from "../dialogs.ts";
import { chooseModelOf } from "./models.ts";
import { askForKey, pickProvider } from "./providers.ts";

export async function setKey(app: App): Promise<void> {
  const present = app.session.agent.engine.heads.choice.provider;
  const provider = await pickProvider(app.editor, present);
  if (provider && (await askForKey(app.editor, provider)) && provider !== present) await chooseModelOf(app, provider);
}

export async function checkProviderCache({ session: { agent }, editor }: App): Promise<void> {
  const { choice } = agent.engine.heads;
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
    checkCache(agent.host, choice, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  );
  if (report) await vscode.window.showTextDocument(editor.documents.uriFor("Cache check.md", report));
}

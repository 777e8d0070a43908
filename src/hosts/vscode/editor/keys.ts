import * as vscode from "vscode";
import { connect, keySlot, ProviderError, type KeySources } from "../../../session/index.ts";
import type { EditorSettings } from "./settings.ts";

/** API keys, in the editor's secret storage under their provider and origin. */
export class Keys implements vscode.Disposable {
  private readonly missing = new Map<string, boolean>();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly settings: EditorSettings,
    private readonly onChange: () => void,
  ) {
    this.subscription = secrets.onDidChange(() => {
      this.recheck();
    });
  }

  get sources(): KeySources {
    const { current, problem } = this.settings;
    return {
      environment: process.env,
      baseUrls: current.baseUrls,
      storedKey: (slot): Thenable<string | undefined> => {
        // The faulty setting may be the one that says where requests should go.
        if (problem) throw new Error(problem);
        return this.secrets.get(slot);
      },
    };
  }

  /** As last seen. The first call for a provider looks it up, and `onChange` brings the answer. */
  isMissing(provider: string): boolean {
    if (!this.missing.has(provider)) {
      this.missing.set(provider, false);
      void this.check(provider);
    }
    return this.missing.get(provider) ?? false;
  }

  async check(provider: string): Promise<boolean> {
    const missing = await connect(provider, this.sources).then(
      () => false,
      (error: unknown) => error instanceof ProviderError && error.kind === "noKey",
    );
    this.missing.set(provider, missing);
    this.onChange();
    return missing;
  }

  recheck(): void {
    for (const provider of this.missing.keys()) void this.check(provider);
    this.onChange();
  }

  async has(provider: string): Promise<boolean> {
    const slot = this.slotOf(provider);
    return slot !== undefined && (await this.secrets.get(slot)) !== undefined;
  }

  async isAmbient(provider: string): Promise<boolean> {
    const connection = await connect(provider, { ...this.sources, storedKey: undefined }).catch(() => undefined);
    return connection?.key !== undefined;
  }

  async store(provider: string, key: string): Promise<void> {
    await this.secrets.store(keySlot(provider, this.sources), key);
  }

  async remove(provider: string): Promise<void> {
    const slot = this.slotOf(provider);
    if (slot) await this.secrets.delete(slot);
  }

  /** Its keys for earlier addresses too. */
  async slotsOf(provider: string): Promise<string[]> {
    return (await this.secrets.keys()).filter((slot) => slot.startsWith(`${provider}@`));
  }

  async removeAll(provider: string): Promise<void> {
    for (const slot of await this.slotsOf(provider)) await this.secrets.delete(slot);
  }

  /** Undefined: it has no address that can be used. */
  private slotOf(provider: string): string | undefined {
    try {
      return keySlot(provider, this.sources);
    } catch {
      return undefined;
    }
  }

  dispose(): void {
    this.subscription.dispose();
  }
}

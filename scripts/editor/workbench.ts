// A real editor with the packaged extension, driven as a user would drive it.
import { _electron as electron, type FrameLocator, type Locator, type Page } from "playwright-core";
import { editorKind } from "../tools.ts";
import { startBrowser, startCodeServer } from "./code-server.ts";
import { prepareDesktop } from "./desktop.ts";
import { VSIX, type Profile } from "./profile.ts";

const VIEWPORT = { width: 1360, height: 860 };
const PATIENCE_MS = 45_000;

async function openWindow(profile: Profile, deviceScaleFactor: number): Promise<[Page, () => Promise<void>]> {
  if (editorKind() === "desktop") {
    const app = await electron.launch({
      ...(await prepareDesktop(profile, VSIX)),
      env: profile.environment as Record<string, string>,
    });
    return [await app.firstWindow(), (): Promise<void> => app.close()];
  }
  const [server, browser] = await Promise.all([startCodeServer(profile, { vsix: VSIX }), startBrowser()]);
  const page = await (await browser.newContext({ viewport: VIEWPORT, locale: "en-US", deviceScaleFactor })).newPage();
  await page.goto(`${server.url}/?folder=${encodeURIComponent(profile.root)}`);
  return [page, (): Promise<void> => browser.close().finally(server.stop)];
}

export class Workbench {
  readonly status: Locator;

  private constructor(
    readonly page: Page,
    readonly close: () => Promise<void>,
  ) {
    page.setDefaultTimeout(PATIENCE_MS);
    this.status = page.locator('[id="simmer.simmer.status"]');
  }

  static async open(profile: Profile, deviceScaleFactor = 1): Promise<Workbench> {
    return new Workbench(...(await openWindow(profile, deviceScaleFactor)));
  }

  /** The same editor, in another of its windows. */
  on(page: Page): Workbench {
    return new Workbench(page, this.close);
  }

  /** Picks the first row of the open quick pick that holds the text. */
  async pick(text: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
  }

  async command(title: string): Promise<void> {
    // Keys that are pressed inside a webview do not always reach the workbench.
    await this.page.locator(".part.statusbar").focus();
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    const rows = this.page.locator(".quick-input-list .monaco-list-row", { hasText: title });
    await rows.first().waitFor();
    // One command's title may begin another's.
    const exact = rows.filter({ has: this.page.getByText(title, { exact: true }) });
    await ((await exact.count()) > 0 ? exact : rows).first().click();
  }

  /** Answers the input box with this title. */
  async enter(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Presses a dialog's button, and returns what the dialog said. */
  async confirm(button: string): Promise<string> {
    const dialog = this.page.locator(".monaco-dialog-box");
    const text = await dialog.innerText();
    await dialog.getByRole("button", { name: button }).click();
    return text;
  }

  /** A webview is two nested frames, outside its container's own DOM. */
  async view(
    name: "chat" | "cache" | "spending" | "compare",
    place: "sidebar" | "tab" = "sidebar",
  ): Promise<FrameLocator> {
    const purpose = place === "sidebar" ? '[src*="purpose=webviewView"]' : ':not([src*="purpose=webviewView"])';
    const deadline = Date.now() + PATIENCE_MS;
    while (Date.now() < deadline) {
      for (const outer of await this.page
        .locator(`iframe.webview.ready[src*="extensionId=simmer.simmer"]${purpose}`)
        .all()) {
        const view = this.page
          .frameLocator(`iframe[name="${(await outer.getAttribute("name")) ?? ""}"]`)
          .frameLocator("#active-frame");
        if (await view.locator(`body[data-view=${name}][data-ready]`).isVisible()) return view;
      }
      await this.page.waitForTimeout(50);
    }
    throw new Error(`The ${name} view did not appear.`);
  }

  async openChat(): Promise<FrameLocator> {
    await this.status.waitFor();
    await this.command("Simmer: Open chat");
    return this.view("chat");
  }

  /** Drags the side bar's edge. */
  async resizeSidebar(width: number): Promise<void> {
    const box = await this.page.locator(".part.sidebar").boundingBox();
    if (!box) throw new Error("The side bar is hidden.");
    await this.page.mouse.move(box.x + box.width + 1, box.y + 15);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width + 1, box.y + 15, { steps: 3 });
    await this.page.mouse.up();
  }
}

export const messageBox = (chat: FrameLocator): Locator => chat.getByRole("textbox", { name: "Message", exact: true });

export async function say(chat: FrameLocator, text: string): Promise<void> {
  await messageBox(chat).fill(text);
  await chat.getByRole("button", { name: "Send", exact: true }).click();
}

// Which conversations come back after a reload. The editor's own state is saved too late for that.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { writePrivate } from "../../../session/index.ts";

const stored = z.object({ ids: z.array(z.string()), inSidebar: z.string().optional() });
export type OpenIds = z.infer<typeof stored>;

export class OpenList {
  private readonly path: string;
  /** Those that this window has had open. Any other in the file is another window's. */
  private readonly own = new Set<string>();

  constructor(store: string) {
    this.path = join(store, "open.json");
  }

  /** Undefined where it is missing or damaged. History still has every conversation. */
  read(): Promise<OpenIds | undefined> {
    return readFile(this.path, "utf8")
      .then((text) => stored.parse(JSON.parse(text)))
      .catch(() => undefined);
  }

  async save(current: () => OpenIds, exists: (id: string) => boolean): Promise<void> {
    const earlier = (await this.read())?.ids ?? [];
    const { ids, inSidebar } = current();
    for (const id of ids) this.own.add(id);
    const others = earlier.filter((id) => !this.own.has(id) && exists(id));
    writePrivate(this.path, JSON.stringify({ ids: [...ids, ...others], inSidebar }));
  }
}

// The three kinds of prompt cache, by the vendors' documented rules. Where those are silent, the stricter reading holds.
import { hash, IMAGE_TOKENS, type Block, type Parsed } from "./dialect.ts";
import type { Bill, SimulatedModel } from "./models.ts";

const MINUTE_MS = 60_000;
const LOOKBACK = 20;

/** A block, with the hash and the size of the prefix that it ends. */
export interface Prefix extends Block {
  key: string;
  tokens: number;
}

export function prefixesOf({ model, blocks, salt, messageSalt }: Parsed, charactersPerToken: number): Prefix[] {
  let key = JSON.stringify([model, salt]);
  let tokens = 0;
  return blocks.map((block) => {
    key = hash(key, block.role === "head" ? "" : JSON.stringify(messageSalt ?? ""), block.role, block.bytes);
    tokens +=
      Math.ceil((block.characters ?? block.bytes.length) / charactersPerToken) + (block.images ?? 0) * IMAGE_TOKENS;
    return { ...block, key, tokens };
  });
}

type InputBill = Omit<Bill, "output" | "prompt">;
type Tier = "short" | "long";

const furthest = (prefixes: readonly Prefix[]): number => Math.max(0, ...prefixes.map(({ tokens }) => tokens));

export class PromptCache {
  private readonly entries = new Map<string, { tier: Tier; expires: number }>();

  clear(): void {
    this.entries.clear();
  }

  bill(prefixes: readonly Prefix[], model: SimulatedModel, onlyAtMarkers: boolean): InputBill {
    const cacheable = (prefix: Prefix): boolean => prefix.tokens >= model.minimum;
    if (model.caching === "markers") return this.atMarkers(prefixes, cacheable);
    if (model.caching === "breakpoints") return this.atBreakpoints(prefixes, cacheable, onlyAtMarkers);
    const read = furthest(prefixes.filter((prefix) => this.tierOf(prefix)));
    for (const { key } of prefixes.filter(cacheable))
      this.entries.set(key, { tier: "short", expires: Date.now() + 5 * MINUTE_MS });
    return { read: read - (read % (model.granularity ?? 1)), write: 0, longWrite: 0 };
  }

  private tierOf({ key }: Prefix): Tier | undefined {
    const entry = this.entries.get(key);
    return entry && entry.expires > Date.now() ? entry.tier : undefined;
  }

  /** Anthropic: entries lie only at markers, and each marker looks 20 positions back for one. */
  private atMarkers(prefixes: readonly Prefix[], cacheable: (prefix: Prefix) => boolean): InputBill {
    const markers = prefixes.filter((prefix) => prefix.marker && cacheable(prefix));
    const longEnd = furthest(markers.filter(({ marker }) => marker === "long"));
    // A run of calls, or of results, is one position.
    const positions = prefixes.filter(
      ({ type }, index) => !["call", "result"].includes(type) || prefixes[index + 1]?.type !== type,
    );
    const reachable = markers.flatMap((marker) =>
      positions.filter(({ tokens }) => tokens <= marker.tokens).slice(-LOOKBACK),
    );
    const hits = reachable.filter(
      (prefix) => this.tierOf(prefix) === "long" || (this.tierOf(prefix) && prefix.tokens >= longEnd),
    );
    const read = furthest(hits);
    for (const prefix of [...hits.filter(({ tokens }) => tokens === read), ...markers]) {
      const tier = prefix.tokens <= read ? this.tierOf(prefix) : prefix.marker;
      if (tier) this.entries.set(prefix.key, { tier, expires: Date.now() + (tier === "long" ? 60 : 5) * MINUTE_MS });
    }
    const long = Math.max(read, longEnd);
    return { read, longWrite: long - read, write: Math.max(0, furthest(markers) - long) };
  }

  /** OpenAI from GPT-5.6: at markers, and in implicit mode at the ends of user messages and of runs of results. */
  private atBreakpoints(
    prefixes: readonly Prefix[],
    cacheable: (prefix: Prefix) => boolean,
    onlyAtMarkers: boolean,
  ): InputBill {
    const markers = prefixes.filter(({ marker }) => marker);
    const isEnd = ({ role, type, endsMessage }: Prefix, index: number): boolean =>
      role === "user" && endsMessage === true && !(type === "result" && prefixes[index + 1]?.type === "result");
    const ends = onlyAtMarkers ? [] : prefixes.filter(isEnd);
    const live = [...markers, ...ends.slice(-LOOKBACK - 1)].filter((prefix) => this.tierOf(prefix));
    const writes = [...markers.slice(onlyAtMarkers ? -4 : -3), ...ends.slice(-1)].filter(cacheable);
    const longHit = furthest(live.filter((prefix) => this.tierOf(prefix) === "long"));
    const longWrite = Math.max(0, furthest(writes.filter(({ marker }) => marker === "long")) - longHit);
    const covered = Math.max(furthest(live), longWrite && longHit + longWrite);
    for (const prefix of [...live, ...writes]) {
      const writesLong = prefix.marker === "long" && prefix.tokens > longHit && writes.includes(prefix);
      const expires = Math.max(
        this.entries.get(prefix.key)?.expires ?? 0,
        Date.now() + (writesLong ? 720 : 30) * MINUTE_MS,
      );
      this.entries.set(prefix.key, { tier: writesLong ? "long" : (this.tierOf(prefix) ?? "short"), expires });
    }
    return { read: covered - longWrite, longWrite, write: Math.max(0, furthest(writes) - covered) };
  }
}

/** Anthropic's rules for markers, wherever they are sent. */
export function markerFault(blocks: readonly Block[]): string | undefined {
  const tiers = blocks.flatMap(({ marker }) => marker ?? []);
  if (tiers.length > 4) return "a maximum of 4 blocks with cache_control may be provided";
  const misordered = tiers.includes("short") && tiers.lastIndexOf("long") > tiers.indexOf("short");
  return misordered ? "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block" : undefined;
}

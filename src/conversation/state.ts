import { CacheTrail } from "./cache-trail.ts";
import { Facts } from "./facts.ts";
import { Projection } from "./projection.ts";
import type { LogRecord } from "./records.ts";
import { liveRecords } from "./timeline.ts";

/** Everything that follows from the live records. Reopening a log gives the same state as having written it. */
export class State {
  readonly live: LogRecord[] = [];
  readonly projection = new Projection();
  readonly trail = new CacheTrail();
  readonly facts = new Facts();

  constructor(records: readonly LogRecord[]) {
    for (const record of liveRecords(records)) this.apply(record);
  }

  apply(record: LogRecord): void {
    this.live.push(record);
    this.projection.apply(record);
    this.trail.apply(record);
    this.facts.apply(record);
  }
}

export const sum = <Item>(items: readonly Item[], pick: (item: Item) => number): number =>
  items.reduce((total, item) => total + pick(item), 0);

interface Memory<Key, Value> {
  has: (key: Key) => boolean;
  get: (key: Key) => Value | undefined;
  set: (key: Key, value: Value) => unknown;
}

/** Computes once for each key. */
export function memoised<Key, Value>(
  compute: (key: Key) => Value,
  values: Memory<Key, Value> = new Map<Key, Value>(),
): (key: Key) => Value {
  return (key) => {
    if (!values.has(key)) values.set(key, compute(key));
    return values.get(key) as Value;
  };
}

/** Computes once for each immutable object, so that a step costs no more for a long history. */
export const remembered = <Key extends object, Value>(compute: (key: Key) => Value): ((key: Key) => Value) =>
  memoised(compute, new WeakMap<Key, Value>());

export const isWithinRanges = (value: number, ranges: readonly (readonly [from: number, to: number])[]): boolean =>
  ranges.some(([from, to]) => value >= from && value < to);

/** The list under a key, which is added if there is none. */
export function listAt<Key, Item>(lists: Map<Key, Item[]>, key: Key): Item[] {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";

const MORE = 20;

interface NewestProps<Item> {
  items: readonly Item[];
  first: number;
  draw: (item: Item) => JSX.Element;
}

/** A list, newest first, that grows on request. */
export function Newest<Item>({ items, first, draw }: NewestProps<Item>): JSX.Element {
  const count = useSignal(first);
  return (
    <>
      <ul class="events">{items.slice(-count.value).reverse().map(draw)}</ul>
      {items.length > count.value && (
        <button class="link" onClick={() => (count.value += MORE)}>
          Show earlier ({items.length - count.value})
        </button>
      )}
    </>
  );
}

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { Suggestion } from "../../../src/presenter/chat-protocol.ts";
import { Icon } from "../../shared/controls.tsx";
import { post } from "../../shared/host.ts";
import { updateDraft } from "./draft.ts";

const MAX_QUERY_LENGTH = 200;

export const suggestions = signal<Suggestion[]>([]);
export const activeSuggestion = signal(0);
/** The word before the caret, with its "@" or "/". */
let word = "";

export function closeSuggestions(): void {
  word = "";
  suggestions.value = [];
}

export function askForSuggestions({ value, selectionStart }: HTMLTextAreaElement): void {
  const before = value.slice(Math.max(0, selectionStart - MAX_QUERY_LENGTH), selectionStart);
  word = /(?<=^|[\s(])@[^\s"]*$|^\/[\w:.-]*$/.exec(before)?.[0] ?? "";
  if (word) post({ type: "suggest", trigger: word.startsWith("@") ? "@" : "/", query: word.slice(1) });
  else closeSuggestions();
}

export function onSuggestions(query: string, items: Suggestion[]): void {
  if (query !== word) return;
  suggestions.value = items;
  activeSuggestion.value = 0;
}

function accept(area: HTMLTextAreaElement, { insert }: Suggestion): void {
  area.setRangeText(`${insert} `, area.selectionStart - word.length, area.selectionStart, "end");
  updateDraft({ text: area.value });
  closeSuggestions();
}

/** True where the list has used the key. */
export function onSuggestionKey(area: HTMLTextAreaElement, key: string): boolean {
  const { length } = suggestions.value;
  const active = suggestions.value[activeSuggestion.value];
  if (!active) return false;
  // A command that is typed out in full is sent at once.
  if (key === "Enter" && active.insert === area.value.trim() && word.startsWith("/")) return false;
  if (key === "ArrowDown" || key === "ArrowUp")
    activeSuggestion.value = (activeSuggestion.value + (key === "ArrowUp" ? length - 1 : 1)) % length;
  else if (key === "Enter" || key === "Tab") accept(area, active);
  else if (key === "Escape") closeSuggestions();
  else return false;
  return true;
}

export function Suggestions({ area }: { area: HTMLTextAreaElement | null }): JSX.Element | null {
  if (suggestions.value.length === 0 || !area) return null;
  return (
    <ul id="suggestions" class="plain suggestions" role="listbox" aria-label="Suggestions">
      {suggestions.value.map((item, index) => (
        <li
          key={item.insert}
          id={`suggestion-${index}`}
          class="line"
          role="option"
          aria-selected={index === activeSuggestion.value}
          ref={(element) => {
            if (index === activeSuggestion.value) element?.scrollIntoView({ block: "nearest" });
          }}
          onMouseDown={(event) => {
            event.preventDefault();
            accept(area, item);
          }}
        >
          <Icon name={item.icon} />
          <span>{item.label}</span>
          <span class="clip detail">{item.detail}</span>
        </li>
      ))}
    </ul>
  );
}

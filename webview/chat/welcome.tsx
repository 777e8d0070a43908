import type { JSX } from "preact";
import { Icon } from "../shared/controls.tsx";
import { running } from "../shared/host.ts";

export function Welcome(): JSX.Element {
  return (
    <section class="welcome">
      <Icon name="flame" />
      <h1>Simmer</h1>
      <p class="muted">
        Ask about your code, or give it a task. It keeps the prompt cache warm, and shows what each request cost.
      </p>
      <ul class="muted">
        <li>
          <kbd>@</kbd> attaches a file, a folder or problems
        </li>
        <li>
          <kbd>/</kbd> runs a skill or compacts
        </li>
        <li>Paste an image, or type while it works</li>
      </ul>
      <button class="link" onClick={running("history")}>
        Earlier conversations
      </button>
    </section>
  );
}

import type { JSX } from "preact";
import type { Banner } from "../../src/presenter/chat-protocol.ts";
import { Icon } from "../shared/controls.tsx";
import { running } from "../shared/host.ts";

export function Banners({ banners }: { banners: Banner[] }): JSX.Element {
  return (
    <header>
      {banners.map(({ level, text, action }) => (
        <div key={text} class={`banner ${level}`} role="status">
          <Icon name={level} />
          <span>
            {text}{" "}
            {action && (
              <button class="link" onClick={running(action.command)}>
                {action.label}
              </button>
            )}
          </span>
        </div>
      ))}
    </header>
  );
}

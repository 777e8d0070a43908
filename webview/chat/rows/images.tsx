import type { JSX } from "preact";
import { imageFolder } from "../state.ts";

export function Images({ hashes }: { hashes: string[] }): JSX.Element {
  return (
    <>
      {hashes.map((hash) => (
        <img key={hash} class="thumbnail" alt="Attached image" loading="lazy" src={`${imageFolder.value}/${hash}`} />
      ))}
    </>
  );
}

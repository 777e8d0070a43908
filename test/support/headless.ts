import { HeadlessClient } from "../../simulator/headless-client.ts";
import { afterTest } from "./hooks.ts";

/** The headless entry, on a scene's workspace and simulator. */
export function headless({ folder, simulator }, { sessionId, command, mcpServers } = {}) {
  const client = new HeadlessClient({ home: folder, url: simulator.url, command });
  afterTest(() => client.end());
  return client.open(sessionId, mcpServers);
}

export const textOf = ({ updates }, kind = "agent_message_chunk") =>
  updates.flatMap(({ sessionUpdate, content }) => (sessionUpdate === kind ? content.text : [])).join("");

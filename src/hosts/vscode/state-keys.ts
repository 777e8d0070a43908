// Keys in the editor's per-workspace state.

export const LAST_CONVERSATION = "conversation";
export const APPROVED_SERVERS = "approvedMcpServers";

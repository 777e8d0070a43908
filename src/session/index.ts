// All that a host may use of the core. The linter keeps hosts out of the rest.

// Sessions, and what they ask and tell.
export { Session } from "./session.ts";
export { HEADLESS_STORE, Sessions } from "./sessions.ts";
export type { Diagnostics, Host, Services, User } from "./host.ts";
export type { Seat } from "./seat.ts";
export { tryWays, type WaysRequest } from "./ways.ts";
export type { SessionEvent } from "./events.ts";
export { asMention, PROBLEMS_MENTION, type Submission } from "./input.ts";
export { type RewindChoice, type RewindOffer } from "./rewind.ts";
export type { TurnEnd } from "./turn.ts";
export type { Answer, Question } from "../tools/approval/rules.ts";
export { CHANGED_BY_OTHERS } from "../workspace/rewind/plan.ts";
export type { LeftFile, OfferedFile } from "../workspace/rewind/file-rewind.ts";

// Reading a conversation.
export { LEDGER_FORMATS } from "../cache/export.ts";
export type { Forecast } from "../cache/forecast.ts";
export type { Entry } from "../cache/ledger.ts";
export { gatherAccounts, type Gathered } from "../spending/accounts.ts";
export type { Draft, SavedDraft } from "../log/draft.ts";
export type { FileChange } from "../log/changes.ts";
export { wholeText } from "../log/as-text.ts";
export { callsIn, mode, type Block, type Call, type Image } from "../log/content.ts";
export type { Message } from "../log/message.ts";
export { effort } from "../log/prompt-head.ts";
export { writePrivate, type Listing } from "../log/store.ts";
export type { LogRecord, RecordOf } from "../log/records.ts";
export { withoutRewound } from "../log/timeline.ts";

// Settings, providers and models.
export { checkCache, checkPriceUsd } from "./check-cache.ts";
export { testProvider } from "./probe.ts";
export { defaultChoice, type Choice } from "./prompt-head.ts";
export { parseSettings, SETTING_NAMES, type Settings } from "./settings.ts";
export { CATALOGUE_DATE, unlistedModel } from "../providers/catalogue.ts";
export { ProviderError, reported } from "../providers/errors.ts";
export { appendDelta, type Delta, type WireRequest } from "../providers/formats/wire.ts";
export type { Model } from "../providers/model.ts";
export { EDITOR_PROVIDER, hasPreset, isNamed, kindOfProvider, presetOf, PROVIDERS } from "../providers/presets.ts";
export type { Channel, Provider } from "../providers/provider.ts";
export { ModelRegistry } from "../providers/registry.ts";
export {
  baseUrlOf,
  connect,
  flawInAddress,
  flawInKey,
  keySlot,
  usualUrlOf,
  type KeySources,
} from "../providers/transports/connection.ts";

// Tools and files.
export {
  apartFrom,
  configsIn,
  enabledIn,
  readClaudeServers,
  readServers,
  WORKSPACE_CONFIG_FILES,
  type ServerConfig,
  type Servers,
} from "../tools/mcp/config.ts";
export { McpHub } from "../tools/mcp/hub.ts";
export type { ServerUser } from "../tools/mcp/host.ts";
export { describeServer, type ServerStatus } from "../tools/mcp/server.ts";
export { ToolRegistry } from "../tools/registry.ts";
export type { ToolKind } from "../tools/tool.ts";
export { defaultShell, usableShell } from "../workspace/commands/launch.ts";
export { NameIndex } from "../workspace/name-index.ts";
export { isSamePath, isWithin, Paths } from "../workspace/paths.ts";
export { BOM, isText, normalised, parseJsonc, withoutBom } from "../workspace/text-files.ts";
export type { OpenDocuments, Workspace } from "../workspace/workspace.ts";
export type { UnsavedText } from "../workspace/edit.ts";
export type { Conflict, Resolution } from "../workspace/worktree/apply.ts";
export type { Worktree } from "../workspace/worktree/worktree.ts";

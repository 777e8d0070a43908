// What a client's user can choose for a session: its mode, model and effort.
import * as acp from "@agentclientprotocol/sdk";
import { switchNotice } from "../../presenter/quotes.ts";
import { effort, mode, type Services, type Session } from "../../session/index.ts";
import { opening } from "../../util/text.ts";

export const MODES: acp.SessionMode[] = [
  { id: "ask", name: "Ask" },
  { id: "acceptEdits", name: "Accept edits" },
  { id: "auto", name: "Auto" },
  { id: "plan", name: "Plan" },
];

const named = (values: readonly string[]): acp.SessionConfigSelectOption[] =>
  [...new Set(values)].map((value) => ({ value, name: value }));

/** `listed` are the provider's models. */
export function configOptionsOf(
  session: Session,
  { models }: Services,
  listed: readonly string[],
): acp.SessionConfigOption[] {
  const { choice, mode: currentMode } = session.status();
  const { efforts } = models.describe(choice);
  const modes = MODES.map(({ id, name }) => ({ value: id, name }));
  const all: acp.SessionConfigOption[] = [
    { type: "select", id: "mode", name: "Mode", category: "mode", currentValue: currentMode, options: modes },
    {
      type: "select",
      id: "model",
      name: "Model",
      category: "model",
      currentValue: choice.model,
      options: named([choice.model, ...listed]),
    },
    {
      type: "select",
      id: "effort",
      name: "Effort",
      category: "thought_level",
      currentValue: choice.effort,
      options: named(["default", choice.effort, ...efforts]),
    },
  ];
  return all.filter(({ id }) => id !== "effort" || efforts.length > 0);
}

export const invalid = (message: string): Error => new acp.RequestError(acp.RequestError.invalidParams().code, message);

export function oneOf<Value extends string>(values: readonly Value[], wanted: unknown): Value {
  const found = values.find((value) => value === wanted);
  if (!found) throw invalid(`"${String(wanted)}" is not one of ${opening(values.join(", "), 300)}.`);
  return found;
}

/** Gives what the change does to the next request, if it does anything. */
export async function setConfigOption(
  session: Session,
  { configId, value }: acp.SetSessionConfigOptionRequest,
  listed: readonly string[],
): Promise<string | undefined> {
  const id = oneOf(["mode", "model", "effort"], configId);
  if (id === "mode") {
    session.setMode(oneOf(mode.options, value));
    return undefined;
  }
  const present = session.status().choice;
  const choice =
    id === "model"
      ? { ...present, model: oneOf([...new Set([present.model, ...listed])], value) }
      : { ...present, effort: oneOf(effort.options, value) };
  if (choice[id] === present[id]) return undefined;
  const notice = session.forecast()?.parent && switchNotice(session, choice);
  await session.setModel(choice);
  return notice;
}

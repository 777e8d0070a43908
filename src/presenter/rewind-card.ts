// A rewind's question, in the words that every host uses.
import type { RewindOffer } from "../session/rewind.ts";
import { counted } from "../util/format.ts";
import { opening } from "../util/text.ts";
import type { LeftFile, OfferedFile } from "../workspace/rewind/file-rewind.ts";

const COMMAND_LENGTH = 50;

export interface FileGroup {
  heading: string;
  /** Why the user has to decide. A group without one is restored unless they object. */
  doubt?: string;
  files: OfferedFile[];
}

export interface RewindCard {
  title: string;
  purpose: RewindOffer["purpose"];
  groups: FileGroup[];
  left: LeftFile[];
  stops: string[];
}

function titleOf({ purpose, turns }: RewindOffer): string {
  const counting = counted(turns, "turn");
  if (purpose === "undo")
    return turns > 0 ? `Undo the rewind, and take back the ${counting} since?` : "Undo the rewind?";
  return purpose === "resend" ? `Rewind ${counting} and resend?` : `Rewind ${counting}?`;
}

export const sureGroup = ({ purpose, sure }: RewindOffer): FileGroup => ({
  heading: purpose === "undo" ? "Changed by the rewind, or by Simmer since" : "Changed by Simmer",
  files: sure,
});

export const doubtfulGroups = ({ doubtful }: RewindOffer): FileGroup[] =>
  doubtful.map(({ during, files }) => ({
    heading: `Changed while ${during === undefined ? "a command" : `“${opening(during, COMMAND_LENGTH)}”`} ran`,
    doubt: "Simmer cannot tell whether the command did this, or you in another program.",
    files,
  }));

const contestedGroup = ({ contested }: RewindOffer): FileGroup => ({
  heading: "Changed by you or another conversation, after Simmer",
  doubt: "Taking one back overwrites that change.",
  files: contested,
});

export function rewindCardOf(offer: RewindOffer): RewindCard {
  const groups = [sureGroup(offer), ...doubtfulGroups(offer), contestedGroup(offer)];
  return {
    title: titleOf(offer),
    purpose: offer.purpose,
    groups: groups.filter(({ files }) => files.length > 0),
    left: offer.left,
    stops: offer.stops,
  };
}

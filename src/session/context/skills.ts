// Skills are folders with a SKILL.md. Only their descriptions stand in the prompt; the model reads one when it fits.
import { join } from "node:path";
import { messageOf } from "../../util/errors.ts";
import { opening } from "../../util/text.ts";
import type { Services } from "../host.ts";
import { namesIn, readGuidance, type Warn } from "./instructions.ts";

const MAX_DESCRIPTION_LENGTH = 400;
const MAX_SKILLS = 100;

export interface Skill {
  name: string;
  description: string;
  path: string;
  body: string;
}

export const userSkillsFolder = ({ userFolder }: Services): string => join(userFolder, "skills");

async function readSkill(path: string, folderName: string, services: Services): Promise<Skill> {
  const { splitFrontMatter } = await import("./front-matter.ts");
  const { body, name = folderName, description = body } = splitFrontMatter(await readGuidance(path, services));
  return { name: name.replace(/\s+/g, "-"), description: opening(description, MAX_DESCRIPTION_LENGTH), path, body };
}

/** A workspace's skill hides the user's of the same name. */
export async function findSkills(services: Services, warn: Warn): Promise<Skill[]> {
  const shelves = services.workspace.paths.roots.flatMap((root) => [
    join(root, ".claude/skills"),
    join(root, ".agents/skills"),
  ]);
  const skills = new Map<string, Skill>();
  for (const shelf of [userSkillsFolder(services), ...shelves]) {
    for (const folder of (await namesIn(shelf)).slice(0, MAX_SKILLS)) {
      const file = (await namesIn(join(shelf, folder))).find((name) => name.toLowerCase() === "skill.md");
      if (!file) continue;
      try {
        const skill = await readSkill(join(shelf, folder, file), folder, services);
        skills.set(skill.name, skill);
      } catch (error) {
        warn(`The skill in ${join(shelf, folder)} was left out. ${messageOf(error)}`);
      }
    }
  }
  return [...skills.values()];
}

export const skillsAsText = (skills: readonly Skill[], { workspace }: Services): string =>
  [
    "When one fits the task, read its file first.",
    ...skills.map(({ name, description, path }) => `- ${name} (${workspace.paths.nameOf(path)}): ${description}`),
  ].join("\n");

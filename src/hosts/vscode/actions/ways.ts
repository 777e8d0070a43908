// "Try it several ways": the form, the comparison, and keeping one.
import { waysAround, type Ways } from "../../../presenter/comparison.ts";
import { submissionFrom } from "../../../presenter/presenter.ts";
import { tryWays, type WaysRequest } from "../../../session/index.ts";
import { opening } from "../../../util/text.ts";
import { confirm, whileShowing } from "../dialogs.ts";
import type { Ui } from "./ui.ts";
import { bringHome, removeWorktree } from "./worktrees.ts";

/** `before` is the message in whose place the ways go. */
export async function openWaysForm({ chat, views }: Ui, before?: number): Promise<void> {
  const text = before === undefined ? chat.draft.value.text : chat.session.submissionOf(before).text;
  chat.presenter.waysForm = { before, text, isStarting: false };
  chat.refresh();
  if (!chat.isVisible) await views.reveal(chat);
}

export function closeWaysForm({ chat }: Ui): void {
  chat.presenter.waysForm = undefined;
  chat.refresh();
}

/** If they cannot be started, the form stays as it was filled in. */
export async function startWays(ui: Ui, request: WaysRequest): Promise<void> {
  const { chat, chats, sessions, editor } = ui;
  const form = chat.presenter.waysForm;
  if (!form || form.isStarting) return;
  if (editor.settings.problem) throw new Error(editor.settings.problem);
  const setStarting = (isStarting: boolean): void => {
    form.isStarting = isStarting;
    chat.refresh();
  };
  const attached = submissionFrom(chat.draft.value);
  setStarting(true);
  const making = chats
    .startSeveral((newSeat) => tryWays(sessions, chat.session, { ...request, before: form.before, attached }, newSeat))
    .finally(setStarting.bind(undefined, false));
  const branches = await whileShowing("Copying your files to worktrees", making);
  closeWaysForm(ui);
  await compare(ui);
  await Promise.all(branches.map((branch) => branch.work(branch.session.resume())));
}

/** The ways of this record, or else the conversation's latest. */
export async function compare({ chat, chats, sessions, comparisons }: Ui, record?: number): Promise<void> {
  const tries = chat.session.log.records.filter((one) => one.type === "tried");
  const ways = tries.findLast(({ id }) => record === undefined || id === record)?.ways;
  if (!ways) throw new Error('This conversation has no ways to compare. Run "Simmer: Try it several ways" first.');
  for (const { id } of ways) if (sessions.has(id)) await chats.open(id);
  comparisons.show(ways);
}

async function discardOthers({ chat, chats, sessions }: Ui, ways: Ways): Promise<void> {
  for (const { id } of ways.filter((way) => way.id !== chat.id && sessions.has(way.id))) {
    const other = await chats.open(id);
    // One that the user has already brought home is no longer a way.
    if (!other.glance.isInWorktree) continue;
    await sessions.removeWorktree(id, () => Promise.resolve(true)).finally(() => chats.close(other));
  }
}

export async function keepWay(ui: Ui): Promise<void> {
  const { chat, comparisons, views } = ui;
  const ways = waysAround(chat.session.log);
  if (!ways || !chat.glance.isInWorktree) throw new Error("This conversation is not one of several ways.");
  chat.session.assertIdle();
  const detail =
    "Its changes are applied to your folder, and its conversation goes on there. The other ways are stopped, and their worktrees are removed with all their changes. Their conversations stay in History.";
  if (!(await confirm(`Keep "${opening(chat.title, 50)}"?`, detail, "Keep it"))) return;
  // With a conflict left, nothing is removed, and its chat tells of it.
  if (!(await bringHome(chat))) return views.reveal(chat);
  const kept = await removeWorktree(ui);
  await views.reveal(kept);
  await discardOthers(ui, ways);
  comparisons.close(ways);
}

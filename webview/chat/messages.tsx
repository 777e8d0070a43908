import { useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ChatStatus, QuestionView } from "../../src/presenter/chat-protocol.ts";
import { Icon } from "../shared/controls.tsx";
import { ChoiceCard } from "./choice.tsx";
import { PlanCard } from "./plan.tsx";
import { Progress } from "./progress.tsx";
import { QuestionCard } from "./question.tsx";
import { RewindQuestion } from "./rewind.tsx";
import { StreamingReply } from "./rows/reply.tsx";
import { TranscriptRow } from "./rows/row.tsx";
import { following, jumpToLatest, PAGE_ROWS, requestPage, revealed, rows, totalRows, windowEnd } from "./state.ts";
import { WaysForm } from "./ways.tsx";
import { Welcome } from "./welcome.tsx";

const NEAR_END_PIXELS = 40;

function Card({ question }: { question: QuestionView }): JSX.Element {
  if (question.kind === "rewind") return <RewindQuestion question={question} />;
  return question.kind === "choice" ? <ChoiceCard question={question} /> : <QuestionCard question={question} />;
}

export function Messages({ status }: { status: ChatStatus }): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const shownRow = useRef<typeof revealed.value>(undefined);
  const [start, end] = [rows.value[0]?.index ?? 0, windowEnd()];
  const atEnd = end >= totalRows.value;

  const toEnd = (): void => {
    if (following.value) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  // A collapsed view cannot scroll, so a row that is asked for waits until there is room.
  const toRevealed = (): void => {
    if (shownRow.current === revealed.peek() || !scroller.current?.clientHeight) return;
    shownRow.current = revealed.peek();
    const row = scroller.current.querySelector<HTMLElement>(`[data-index="${shownRow.current?.index ?? -1}"]`);
    row?.scrollIntoView({ block: "start" });
    row?.focus();
  };
  useEffect(() => {
    const observer = new ResizeObserver(() => {
      toRevealed();
      toEnd();
    });
    for (const element of [scroller.current, scroller.current?.firstElementChild])
      if (element) observer.observe(element);
    return (): void => {
      observer.disconnect();
    };
  }, []);
  useSignalEffect(toEnd);
  useEffect(toRevealed, [revealed.value]);

  const onScroll = ({
    currentTarget: { scrollTop, scrollHeight, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => {
    if (clientHeight === 0) return;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS) following.value = atEnd;
    else if (scrollTop < lastTop.current) following.value = false;
    lastTop.current = scrollTop;
  };
  const showEarlier = (): void => {
    following.value = false;
    // The browser keeps the reader's place only when it is not at the very top.
    scroller.current?.scrollBy(0, 1);
    requestPage(start - PAGE_ROWS);
  };

  return (
    <main ref={scroller} onScroll={onScroll} aria-label="Conversation">
      <div class="rows">
        {totalRows.value === 0 && !status.activity && !status.ways && <Welcome />}
        {start > 0 && (
          <button class="link more" onClick={showEarlier}>
            Show earlier messages
          </button>
        )}
        {rows.value.map((row) => (
          <TranscriptRow key={`${row.record} ${row.index}`} row={row} />
        ))}
        {atEnd ? (
          <StreamingReply />
        ) : (
          <button
            class="link more"
            onClick={() => {
              requestPage(end);
            }}
          >
            Show later messages
          </button>
        )}
        {status.questions.map((question) => (
          <Card key={question.id} question={question} />
        ))}
        {status.hasPlan && atEnd && <PlanCard />}
        {status.ways && <WaysForm form={status.ways} mode={status.mode} />}
        <Progress status={status} />
      </div>
      {!following.value && (
        <button class="latest line" onClick={jumpToLatest}>
          <Icon name="arrow-down" />
          {status.questions.length > 0 ? "Answer needed" : "Latest"}
        </button>
      )}
    </main>
  );
}

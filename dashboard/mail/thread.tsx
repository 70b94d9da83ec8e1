import { CheckCheck } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useQuery } from "../api/use-query.js";
import { oneLine } from "../parts/agent-text.js";
import { Loaded } from "../parts/loaded.js";
import { BackToList } from "../parts/page.js";
import { hrefWith, route, taskHref } from "../shell/route.js";
import type { Letter } from "./desk.js";
import { LetterView, withoutRe } from "./letter.js";

const LATEST = "latest";

interface Props {
  /** Any message in it, which is the one that is brought into view. */
  id: string;
  /** A cursor, or "latest". Without one, the page is that of the message. */
  page: string | undefined;
  back: string;
  onLoad: (threadId: string | undefined) => void;
}

export function Thread({ id, page, back, onLoad }: Props) {
  const input = { message_id: id, limit: 100, around: page === undefined, cursor: page === LATEST ? undefined : page };
  const query = useQuery("mail.thread", input, ["message"]);
  const threadId = query.data?.messages[0]?.thread_id;
  const start = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    onLoad(threadId);
    start.current?.focus();
  }, [threadId]);

  const pageLink = (target: string, label: string) => (
    <a class="panel-foot" href={hrefWith({ page: target, cursor: route.value.params.cursor })}>
      {label}
    </a>
  );
  return (
    <Loaded query={query}>
      {({ messages, cursor, newer }) => {
        const topic = withoutRe(messages[0]?.subject ?? "");
        const named = page === undefined ? messages.find(({ message_id }) => message_id === id) : messages.at(-1);
        const marks = { ref: start, tabIndex: -1, "aria-current": messages.length > 1 };
        return (
          <>
            <div class="panel-head">
              <BackToList href={back} label="All threads" />
              <h2>{oneLine(topic) || "No subject"}</h2>
            </div>
            {cursor !== null && pageLink(cursor, "Earlier messages")}
            <ul class="rows messages">
              {messages.map((letter) => (
                <li key={letter.message_id} {...(letter === named && marks)}>
                  <Message letter={letter} topic={topic} />
                </li>
              ))}
            </ul>
            {newer && pageLink(LATEST, "Latest messages")}
          </>
        );
      }}
    </Loaded>
  );
}

function Message({ letter, topic }: { letter: Letter; topic: string }) {
  const { unread_by, task_id } = letter;
  return (
    <LetterView letter={letter} topic={topic}>
      <span class="row muted small">
        {unread_by.length === 0 ? <CheckCheck /> : <span class="unread" />}
        {unread_by.length === 0 ? "Acknowledged" : `Not yet acknowledged by ${oneLine(unread_by.join(", "))}`}
      </span>
      {task_id && (
        <a class="small end" href={taskHref(task_id)}>
          Open its task
        </a>
      )}
    </LetterView>
  );
}

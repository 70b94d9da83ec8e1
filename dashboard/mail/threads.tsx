import { Mail as MailIcon, MessagesSquare } from "lucide-preact";
import { useState } from "preact/hooks";
import type { ThreadSummary } from "../../src/fleet/mail/threads.js";
import { recipientInWords } from "../actions/message-form.js";
import { call } from "../api/request.js";
import { useLoad } from "../api/use-query.js";
import { Pager } from "../parts/controls.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { Priority } from "../parts/marks.js";
import { Ago } from "../parts/time.js";
import { counted } from "../parts/wording.js";
import { href, type Params } from "../shell/route.js";
import { Thread } from "./thread.js";

/** A page is empty when it crossed only one long thread, or others' mail. */
async function loadThreads(cursor: string | undefined, signal: AbortSignal) {
  let page = await call("mail.threads", { cursor }, signal);
  while (page.threads.length === 0 && page.cursor) page = await call("mail.threads", { cursor: page.cursor }, signal);
  return page;
}

export function Threads({ params: { id, cursor, page: threadPage } }: { params: Params }) {
  const query = useLoad(cursor ?? "", (signal) => loadThreads(cursor, signal), ["message"]);
  const [openThread, setOpenThread] = useState<string>();
  const list = { show: "threads", cursor };
  return (
    <Loaded query={query}>
      {(page) =>
        page.threads.length === 0 && id === undefined && cursor === undefined ? (
          <div class="panel">
            <Empty
              icon={MailIcon}
              title="No threads yet"
              command='memory-sync mail send builder "Hello" "Are you there?"'
            >
              Messages between agents appear here.
            </Empty>
          </div>
        ) : (
          <div class={id === undefined ? "split" : "split chosen"}>
            <section class="panel" aria-label="Threads">
              <ul class="rows choices">
                {page.threads.map((thread) => (
                  <li key={thread.thread_id}>
                    <a
                      href={href("mail", { ...list, id: thread.latest.message_id })}
                      aria-current={id !== undefined && thread.thread_id === openThread ? "true" : undefined}
                    >
                      <Summary thread={thread} />
                    </a>
                  </li>
                ))}
              </ul>
              <Pager current={cursor} next={page.cursor} />
            </section>
            <section class="panel" aria-label="Thread">
              {id === undefined ? (
                <Empty icon={MessagesSquare} title="Choose a thread">
                  A dot marks those with mail that is not yet acknowledged.
                </Empty>
              ) : (
                <Thread
                  key={`${id} ${threadPage}`}
                  id={id}
                  page={threadPage}
                  back={href("mail", list)}
                  onLoad={setOpenThread}
                />
              )}
            </section>
          </div>
        )
      }
    </Loaded>
  );
}

function Summary({
  thread: { subject, sender, recipient, messages, unacknowledged, priority, latest },
}: {
  thread: ThreadSummary;
}) {
  return (
    <>
      <span class="row">
        {unacknowledged > 0 && <span class="unread" role="img" aria-label="Not yet acknowledged" />}
        <span class="title two-lines">{subject || "No subject"}</span>
        <span class="muted small end">
          <Ago time={latest.sent_at} />
        </span>
      </span>
      <span class="row small">
        <span>
          {sender} to {recipientInWords(recipient)}
          {messages > 1 && ` · ${counted(messages, "message")}`}
        </span>
        <Priority priority={priority} />
      </span>
      <span class="muted clipped">{latest.preview}</span>
    </>
  );
}

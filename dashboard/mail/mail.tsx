import { MessageButton } from "../actions/message-form.js";
import { isAdmin, mayWrite, ownName } from "../api/session.js";
import type { Query } from "../api/use-query.js";
import { Tabs } from "../parts/controls.js";
import { Loaded } from "../parts/loaded.js";
import { Page } from "../parts/page.js";
import { atLeast } from "../parts/wording.js";
import { href, type Params } from "../shell/route.js";
import { type Desk, ownNames } from "./desk.js";
import { HeavySenders } from "./heavy-senders.js";
import { Inbox } from "./inbox.js";
import { Threads } from "./threads.js";

export function Mail({ desk, params }: { desk: Query<Desk>; params: Params }) {
  const isInbox = params.id === undefined && params.show !== "threads";
  const waiting = desk.data?.letters.length;
  const tabs = [
    {
      label: waiting ? `Inbox (${atLeast(waiting, desk.data?.more)})` : "Inbox",
      href: href("mail"),
      isCurrent: isInbox,
    },
    { label: "Threads", href: href("mail", { show: "threads" }), isCurrent: !isInbox },
  ];
  const threads = isAdmin() ? "Threads between agents, latest first" : `Threads that ${ownName()} is part of`;
  const summary = isInbox ? `What waits for ${ownNames().join(" and ")}, most urgent first` : threads;
  return (
    <Page title="Mail" summary={summary} actions={<MessageButton label="New message" isPrimary />}>
      <div class="toolbar">
        <Tabs label="Mailbox" tabs={tabs} />
      </div>
      {isInbox && desk.data && mayWrite() && <HeavySenders desk={desk.data} />}
      {isInbox ? (
        <section class="panel" aria-label="Inbox">
          <Loaded query={desk}>{(loaded) => <Inbox desk={loaded} />}</Loaded>
        </section>
      ) : (
        <Threads params={params} />
      )}
    </Page>
  );
}

import { Inbox as InboxIcon } from "lucide-preact";
import { ActionButton } from "../actions/action-button.js";
import { StepsOn } from "../actions/task-buttons.js";
import { mayWrite } from "../api/session.js";
import { useGrowing } from "../parts/agent-text.js";
import { Empty } from "../parts/empty.js";
import { counted } from "../parts/wording.js";
import { taskHref, threadHref } from "../shell/route.js";
import { acknowledge, type Desk, type Letter } from "./desk.js";
import { LetterView } from "./letter.js";

export function Inbox({ desk: { letters, more } }: { desk: Desk }) {
  const [shown, showMore] = useGrowing(letters.length, 20, "message");
  if (letters.length === 0) {
    return (
      <Empty icon={InboxIcon} title="Nothing waits for you">
        Questions, approvals, notices and your own mail appear here.
      </Empty>
    );
  }
  // Only what is on screen, so that nothing leaves the inbox unseen.
  const onScreen = letters.slice(0, shown);
  const count = counted(onScreen.length, "message");
  const acknowledgeAll = () => acknowledge(onScreen).then(() => ({ text: `Acknowledged ${count}.` }));
  return (
    <>
      <ul class="rows messages">
        {onScreen.map((letter) => (
          <li key={letter.message_id}>
            <Item letter={letter} />
          </li>
        ))}
      </ul>
      {letters.length > 1 && (
        <div class="record-foot">
          {showMore || (more && <span class="muted">More wait behind these.</span>)}
          <span class="end">{mayWrite() && <ActionButton run={acknowledgeAll}>Acknowledge {count}</ActionButton>}</span>
        </div>
      )}
    </>
  );
}

function Item({ letter }: { letter: Letter }) {
  const { notice, task_id, message_id } = letter;
  return (
    <LetterView letter={letter} steps={notice && task_id && mayWrite() && <StepsOn id={task_id} />}>
      <span class="row small end">
        {!notice && <a href={threadHref(message_id)}>Open its thread</a>}
        {task_id && <a href={taskHref(task_id)}>Open its task</a>}
      </span>
    </LetterView>
  );
}

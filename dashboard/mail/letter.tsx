import type { ComponentChildren } from "preact";
import { ActionButton } from "../actions/action-button.js";
import { MessageButton, recipientInWords } from "../actions/message-form.js";
import { mayWrite, ownName } from "../api/session.js";
import { inQuotes, oneLine, Prose } from "../parts/agent-text.js";
import { Avatar, Badge, Priority, type Tone } from "../parts/marks.js";
import { Ago, withLocalTimes } from "../parts/time.js";
import { labelOf } from "../parts/wording.js";
import { acknowledge, awaitsMe, type Letter } from "./desk.js";

export const withoutRe = (subject: string): string => subject.replace(/^Re: /i, "");

const causeTones: Record<string, Tone> = {
  question: "amber",
  approval: "violet",
  failure: "red",
  lapse: "red",
  stuck: "red",
  overdue: "amber",
  budget: "amber",
  limit: "amber",
};

/** The fleet words these itself, around a time. Most others pass on what an agent wrote. */
const timedCauses = ["lapse", "overdue"];

interface Props {
  letter: Letter;
  /** The subject that is already on screen. */
  topic?: string;
  /** Buttons that come before those of any message. */
  steps?: ComponentChildren;
  /** Small print. */
  children?: ComponentChildren;
}

/** One message, wherever it is shown, with what can be done about it. */
export function LetterView({ letter, topic, steps, children }: Props) {
  const { sender, recipient, subject, notice, cause } = letter;
  const kind = cause && cause !== "other" ? cause : "notice";
  return (
    <>
      <Avatar name={sender} />
      <div>
        <div class="row wrapping">
          <span>
            <strong>{sender}</strong> <span class="muted">to {recipientInWords(recipient)}</span>
          </span>
          {notice ? (
            <Badge tone={causeTones[kind] ?? "grey"}>{labelOf(kind)}</Badge>
          ) : (
            <Priority priority={letter.priority} />
          )}
          <span class="muted small end">
            <Ago time={letter.sent_at} />
          </span>
        </div>
        {withoutRe(subject) !== topic && <p class="title">{oneLine(subject)}</p>}
        <Prose text={notice && timedCauses.includes(kind) ? withLocalTimes(letter.body) : letter.body} />
        <div class="row wrapping">
          <div class="steps">
            {steps}
            {!notice && <Reply letter={letter} />}
            {mayWrite() && awaitsMe(letter) && <Acknowledge letter={letter} />}
          </div>
          {children}
        </div>
      </div>
    </>
  );
}

/** Whoever answers a message has read it. */
function Reply({ letter }: { letter: Letter }) {
  return (
    <MessageButton
      label="Reply"
      recipient={letter.sender === ownName() ? letter.recipient : letter.sender}
      subject={`Re: ${withoutRe(oneLine(letter.subject))}`}
      reply_to={letter.message_id}
      task_id={letter.task_id}
      after={() => acknowledge([letter])}
    />
  );
}

function Acknowledge({ letter }: { letter: Letter }) {
  const run = () => acknowledge([letter]).then(() => ({ text: `Acknowledged ${inQuotes(letter.subject)}.` }));
  return <ActionButton run={run}>Acknowledge</ActionButton>;
}

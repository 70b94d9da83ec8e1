import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface Props {
  icon: LucideIcon;
  title: string;
  /** One that would fill the view. */
  command?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, command, action, children }: Props) {
  return (
    <div class="empty">
      <Icon />
      <p class="empty-title">{title}</p>
      {children && <p class="muted">{children}</p>}
      {command && <Command text={command} />}
      {action}
    </div>
  );
}

/** Lines break between its words, and never at the hyphen of a flag. */
export function Command({ text }: { text: string }) {
  return (
    <code class="command">
      {text.split(/( )/).map((word, at) => (word === " " ? word : <span key={at}>{word}</span>))}
    </code>
  );
}

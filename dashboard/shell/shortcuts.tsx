import { assignForm } from "../actions/assignment-forms.js";
import { Dialog, dialog } from "../actions/dialog.js";
import { openForm } from "../actions/form.js";
import { messageForm } from "../actions/message-form.js";
import { mayWrite } from "../api/session.js";
import { go, href } from "./route.js";
import { sections } from "./sections.js";

export const showShortcuts = () => dialog.set(<ShortcutsDialog />);

const shortcuts: { keys: string; label: string; writes?: true; run: () => void }[] = [
  { keys: "/", label: "Search", run: () => document.getElementById("search")?.focus() },
  { keys: "a", label: "Assign a task", writes: true, run: () => openForm(assignForm()) },
  { keys: "c", label: "Write a message", writes: true, run: () => openForm(messageForm()) },
  ...sections.map(({ key, label, views }) => ({ keys: `g ${key}`, label, run: () => go(href(views[0])) })),
  { keys: "?", label: "These shortcuts", run: showShortcuts },
];

const offered = () => shortcuts.filter(({ writes }) => !writes || mayWrite());

export function listenForShortcuts(): () => void {
  let prefix = "";
  const onKey = (event: KeyboardEvent) => {
    const isTyping = (event.target as Element).closest("input, textarea, select");
    if (isTyping || dialog.value || event.ctrlKey || event.metaKey || event.altKey) return;
    const shortcut = offered().find(({ keys }) => keys === prefix + event.key);
    prefix = event.key === "g" ? "g " : "";
    if (!shortcut) return;
    event.preventDefault();
    shortcut.run();
  };
  document.addEventListener("keydown", onKey);
  return () => document.removeEventListener("keydown", onKey);
}

function ShortcutsDialog() {
  return (
    <Dialog title="Keyboard shortcuts">
      <dl class="shortcuts">
        {offered().map(({ keys, label }) => (
          <div key={keys}>
            <dt>{label}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}

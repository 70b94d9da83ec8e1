import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { sessionCell } from "../api/session.js";
import { IconButton } from "../parts/icon-button.js";

/** The open dialog. It lives outside the views, so that a live update never takes away what is being typed. */
export const dialog = sessionCell<VNode | undefined>(undefined);

/** Through the element, which gives the focus back to what opened it. */
export const closeDialog = (): void => document.querySelector("dialog")?.close();

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    element.current?.showModal();
    const fields = [...(element.current?.querySelectorAll<HTMLInputElement>("input, textarea") ?? [])];
    (fields.find((field) => field.autofocus) ?? fields[0])?.focus();
  }, []);
  return (
    <dialog ref={element} aria-labelledby="dialog-title" onClose={() => dialog.set(undefined)}>
      <div class="dialog-head">
        <h2 id="dialog-title">{title}</h2>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </div>
      {children}
    </dialog>
  );
}

import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

export interface ButtonProps {
  children: ComponentChildren;
  icon?: LucideIcon | undefined;
  isPrimary?: boolean | undefined;
  /** It keeps the focus, which a disabled button would lose. */
  isBusy?: boolean;
  /** Without it, the button submits its form. */
  onClick?: () => void;
}

export function Button({ children, icon: Icon, isPrimary, isBusy = false, onClick }: ButtonProps) {
  const click = (event: MouseEvent) => {
    // By the second click of a double click, another row or a dialog may lie under the pointer.
    if (isBusy || event.detail > 1) event.preventDefault();
    else onClick?.();
  };
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={isPrimary ? "button primary" : "button"}
      aria-disabled={isBusy}
      onClick={click}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

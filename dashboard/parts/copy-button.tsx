import { Copy } from "lucide-preact";
import { ActionButton } from "../actions/action-button.js";

/** `navigator.clipboard` is missing from pages that are served over plain HTTP, and this works on all. */
async function copy(text: string) {
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!isCopied) throw new Error("This browser did not let the page copy. Select the text instead.");
  return { text: "Copied." };
}

export function CopyButton({ text }: { text: string }) {
  return (
    <ActionButton icon={Copy} run={() => copy(text)}>
      Copy
    </ActionButton>
  );
}

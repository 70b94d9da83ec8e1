/**
 * An action often removes the button that began it, and the browser would then start again from the top of the page.
 * The focus goes instead to the nearest thing around that button that is still there.
 */
export function keepFocus(main: HTMLElement): () => void {
  let path: HTMLElement[] = [];
  const note = (event: FocusEvent) => {
    // A dialog gives the focus back to what opened it, so that is what counts.
    if ((event.target as Element).closest("dialog")) return;
    path = (event.composedPath() as HTMLElement[]).filter((each) => each instanceof HTMLElement);
  };
  const recover = () => {
    if (document.activeElement !== document.body || path[0]?.isConnected !== false) return;
    const nearest = path.find((element) => main.contains(element)) ?? main;
    if (nearest.tabIndex < 0) nearest.tabIndex = -1;
    nearest.focus({ preventScroll: true });
  };
  const observer = new MutationObserver(recover);
  observer.observe(document.body, { childList: true, subtree: true });
  document.addEventListener("focusin", note);
  return () => {
    observer.disconnect();
    document.removeEventListener("focusin", note);
  };
}

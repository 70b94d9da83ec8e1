import { Unplug } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { useCell } from "../api/cell.js";
import { checkSession, session } from "../api/session.js";
import { Empty } from "../parts/empty.js";
import { Frame } from "./frame.js";
import { SignIn } from "./sign-in.js";

export function App() {
  const current = useCell(session);
  useLayoutEffect(() => {
    if (current.state === "checking") void checkSession();
    if (current.state !== "unreachable") return;
    const timer = setTimeout(checkSession, 2000);
    return () => clearTimeout(timer);
  }, [current]);

  if (current.state === "signed_in") return <Frame identity={current} />;
  if (current.state === "signed_out") return <SignIn refusal={current.refusal} />;
  if (current.state !== "unreachable") return null;
  return (
    <main class="gate">
      <h1 class="unseen">memory-sync</h1>
      <Empty icon={Unplug} title="Disconnected">
        {current.message} This page keeps trying.
      </Empty>
    </main>
  );
}

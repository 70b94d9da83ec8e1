import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { counted } from "./wording.js";

export const renderCheckup: Renderer<"doctor"> = (checkup, { terminal, program }) => {
  const layout = new Layout(terminal);
  const facts = layout.facts({
    Store: `${checkup.location} (${checkup.backend})`,
    Because: checkup.reason,
    Config: checkup.config_file ?? "none",
  });
  const findings = checkup.findings.map(({ severity, message, fix }) =>
    lines(
      layout.line(severity === "problem" ? styled("red", "Problem: ") : styled("yellow", "Advice: "), message),
      layout.line(
        styled("dim", "  Fix: "),
        fix.replace(/^memory-sync(?= )/, () => program),
      ),
    ),
  );
  const problems = checkup.findings.filter(({ severity }) => severity === "problem").length;
  return paragraphs(
    facts,
    ...findings,
    problems === 0 ? "No problems found." : `${counted(problems, "problem")} found.`,
  );
};

// A scripted auditor: it runs the code in the commit that the builder submitted.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { perform, print } from "./protocol.mjs";

function audit(location, cases, run) {
  const findings = cases
    .filter(([given, wanted]) => run(given) !== wanted)
    .map(([given, wanted, recommendation]) => ({
      severity: "high",
      category: "quality",
      description: `"${given}" gives "${run(given)}", not "${wanted}"`,
      location,
      recommendation,
    }));
  const overall_score = 100 * (1 - findings.length / cases.length);
  print("audit_report", { verdict: findings.length > 0 ? "fail" : "pass", findings, overall_score });
}

const { slugify, tidy } = await import(pathToFileURL("index.mjs"));

await perform({
  slugify() {
    const cases = [
      ["Hello World", "hello-world", "Join the words with dashes"],
      ["  Why? Because!  ", "why-because", "Drop punctuation and outer spaces"],
      ["Top 10", "top-10", "Keep digits"],
      ["Crème Brûlée", "creme-brulee", "Take accents off letters"],
    ];
    audit("slugify.mjs", cases, slugify);
  },

  tidy: () => audit("tidy.mjs", [["  Two  Words ", "Two Words", "Drop stray spaces"]], tidy),

  publish() {
    const lineCount = (file) => readFileSync(file, "utf8").trim().split("\n").length;
    audit("links.md", [["links.md", lineCount("titles.txt"), "Link every title"]], lineCount);
  },
});

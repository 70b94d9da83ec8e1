// A scripted builder, in a worktree of its own. Its first slugify() overlooks accents until an audit says so.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { claim, perform, print } from "./protocol.mjs";

function save(path, language, purpose, text) {
  writeFileSync(path, text);
  print("builder_output", { language, files: [{ path, purpose, lines: text.split("\n").length - 1 }] });
}

/** Both builders add a line at the end of index.mjs, so the second to land meets a conflict. It keeps both lines. */
function addExport(module, purpose, source, summary) {
  const index = readFileSync("index.mjs", "utf8");
  const hasConflict = index.includes("<<<<<<<");
  if (!hasConflict) save(module, "javascript", purpose, source);
  const lines = index.split("\n").filter((line) => /^(\/\/|export)/.test(line));
  writeFileSync("index.mjs", `${[...new Set([...lines, `export * from "./${module}";`])].join("\n")}\n`);
  console.log(hasConflict ? "Resolved the conflict, keeping both exports" : summary);
}

await perform({
  slugify() {
    const mindsAccents = claim.context.findings.some(({ recommendation = "" }) => /accents/.test(recommendation));
    const steps = [
      ...(mindsAccents ? ['.normalize("NFD")', '.replace(/\\p{M}/gu, "")'] : []),
      ".toLowerCase()",
      '.replace(/[^a-z0-9]+/g, "-")',
      '.replace(/^-|-$/g, "")',
    ];
    const source = `export const slugify = (title) =>\n  title\n    ${steps.join("\n    ")};\n`;
    addExport("slugify.mjs", "Makes a slug", source, mindsAccents ? "Accents are now taken off first" : "First draft");
  },

  tidy() {
    const source = 'export const tidy = (title) => title.trim().replace(/\\s+/g, " ");\n';
    addExport("tidy.mjs", "Drops stray spaces", source, "First draft");
  },

  async publish() {
    const site = claim.context.handover.findLast(({ kind }) => kind === "answer")?.message;
    if (!site) return print("status_update", { status: "blocked", message: "What is the site's address?" });
    const { titles, links } = claim.context.values.project;
    const { slugify, tidy } = await import(pathToFileURL("index.mjs"));
    const lines = readFileSync(titles, "utf8").split("\n").filter(Boolean);
    const text = lines.map((title) => `- [${tidy(title)}](${site}/${slugify(title)})\n`).join("");
    save(links, "markdown", "A link for each title", text);
    console.log(`Wrote ${lines.length} links`);
  },
});

import { dirname, relative } from "node:path";
import { HOST_NAMES } from "../../../config/fleet-settings.js";
import { invalid } from "../../../errors.js";
import { explain } from "../../../schemas/explain.js";
import { describeFleet } from "../../setup/describe-fleet.js";
import { writeFleet } from "../../setup/write-fleet.js";
import { Git, withoutGitLocation } from "../../worker/git/git.js";
import { defineCommand } from "../command.js";

const input = {
  type: "object",
  properties: {
    host: {
      type: "array",
      items: { type: "string", enum: HOST_NAMES },
      description: "The hosts to use, in place of all that are installed: the first builds, the second reviews",
    },
  },
} as const;

export const command = defineCommand({
  summary: "Write a config.json with a fleet of the coding hosts that are installed, for up to run.",
  input,
  examples: ["setup", "setup --host codex --host claude"],
  async run(invocation, given) {
    const issues = explain(input, given);
    if (issues.length > 0) throw invalid("The input to setup is not valid", issues);
    const { terminal, program } = invocation;
    const { file, added, settings } = await writeFleet(invocation.findOptions, terminal, given.host);
    if (invocation.flags.json) return invocation.printJson({ file, added });

    const git = new Git(dirname(file), withoutGitLocation(terminal.env));
    const hasCommit = (await git.attempt(["rev-parse", "--verify", "HEAD"]).catch(() => undefined))?.code === 0;
    const name = relative(terminal.cwd, file);
    const paragraphs = [
      added.length > 0 ? `Added to ${name}: ${added.join(", ")}.` : `${name} already has all that setup adds.`,
      ...describeFleet(settings),
      [
        hasCommit ? "Next:" : "Worktrees need a git repository with a commit, so make one here. Then:",
        `  ${program} task assign --agent operator --assigned-to ${Object.keys(settings.workers ?? {})[0]} --title TITLE --description TEXT`,
        `  ${program} up`,
      ].join("\n"),
    ];
    invocation.print(paragraphs.join("\n\n"));
  },
});

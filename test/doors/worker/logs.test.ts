import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Secrets } from "../../../src/doors/worker/secrets.js";
import { runCommand, startCommand } from "../../support/command.js";
import { serve } from "../../support/server.js";
import { fleet, shell } from "./fleet.js";

test("task log follows a program live through a server, on into the review, and shows no secret", async () => {
  const server = await serve();
  const { assign, once, folder } = await fleet(server.store);
  const through = async (agent) => ["--url", server.url, "--token", await server.token(agent, "agent")];
  await assign({ review_by: "auditor" });
  const where = await through("builder");
  const follower = startCommand(["task", "log", "t", "--follow", ...where]);
  onTestFinished(() => void follower.child.kill("SIGKILL"));
  const script = `printf 'keys: %s sk-abc' "$MEMORY_SYNC_TOKEN"; sleep 0.1; echo defgh; until [ -e go ]; do sleep 0.05; done
    printf '\\033[1mlast\\033[0m\\b\\n' >&2`;
  const built = once(shell(script), { where, env: { ANTHROPIC_API_KEY: "sk-abcdefgh" } });
  await follower.printed(/keys: .*\n/);
  writeFileSync(join(folder, "go"), "");
  await built;
  const verdict = '{"verdict":"pass","findings":[],"overall_score":90}';
  await once(["echo", verdict], { agent: "auditor", where: await through("auditor") });

  const first = "keys: [secret] [secret]\nlast\\u0008\n";
  const stderr = "memory-sync: Attempt 1, by builder\nmemory-sync: Attempt 2, by auditor\n";
  expect(await follower.ended).toMatchObject({ code: 0, stdout: `${first}${verdict}\n`, stderr });
  expect(await runCommand(["task", "log", "t", "--attempt", "1", ...where])).toMatchObject({ stdout: first });
});

test("where the output is cut makes no difference to what is hidden", () => {
  const secrets = new Secrets(
    {
      ...{ OPENAI_API_KEY: "abab-key-ab", GH_TOKEN: 'to"k/en+value', PRIVATE_KEY: "first-line\nsecond-line\n" },
      ...{ DATABASE_URL: "postgres://app:pw@db/x", HOOK: "https://hook/x" },
      ...{ GIT_AUTHOR_NAME: "The builder", MAX_TOKENS: "20000000", USE_KEY: "true" },
    },
    ["HOOK"],
  );
  const token = `msync_${"0a".repeat(6)}_${"f1".repeat(32)}`;
  const text = `ababab-key-ababab-key-ab ${token} to\\"k/en+value to%22k%2Fen%2Bvalue second-line app:pw@db https://hook/x The builder 20000000 true ab`;
  const hidden =
    "ab[secret][secret] [secret] [secret] [secret] [secret] app[secret]db [secret] The builder 20000000 true ab";
  const cuts = fc.array(fc.nat(text.length), { maxLength: 40 }).map((places) => [0, ...places.sort((a, b) => a - b)]);
  const isHidden = (at) => {
    let [shown, withheld] = ["", ""];
    for (const [next, start] of at.entries()) {
      const { safe, rest } = secrets.hideSoFar(withheld + text.slice(start, at[next + 1]));
      [shown, withheld] = [shown + safe, rest];
    }
    expect(shown + secrets.hide(withheld)).toBe(hidden);
  };
  fc.assert(fc.property(cuts, isHidden), { seed: 1, numRuns: 500 });
});

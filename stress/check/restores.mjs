// `restored` is the last part of a round: the `chains` of values that each history of the store ended with, and the
// `calls` and `watches` of those who worked through the restores.
const firstBreak = (values) => values.find((value, at) => at > 0 && value.replaces !== values[at - 1].token);

export const restoreRules = {
  *"a revision from before a restore is not honoured"({ restored }) {
    for (const chain of restored?.chains ?? []) {
      const wrong = firstBreak([{}, ...chain]);
      if (wrong) yield `Write ${wrong.token} meant to replace ${wrong.replaces}, and replaced another value.`;
    }
  },

  *"a cursor from before a restore expires"({ restored }) {
    for (const { id, saw } of restored?.watches ?? []) {
      const wrong = firstBreak(saw.map(({ key }) => key));
      if (wrong) yield `Watcher ${id} saw ${wrong.token}, and not the value that it replaced.`;
    }
  },

  *"a restore is announced, and does no other harm"({ restored }) {
    if (!restored) return;
    yield* restored.mishaps;
    if (restored.notices === 0) yield "No process gave a notice.";
    for (const { id, op, error, message } of restored.calls) {
      if (error && !["conflict", "not_found", "unavailable"].includes(error)) yield `${op} ${id}: ${message}`;
    }
  },
};

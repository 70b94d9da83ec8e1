/** Leaves some work open, so that the dashboard has something in each state. No worker runs for these agents. */
export async function addOpenWork(memory) {
  const [coordinator, editor, operations] = ["coordinator", "editor", "operations"].map((name) => memory.as(name));
  const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
  const task = (task_id, assigned_to, title, description, more) => ({
    task_id,
    assigned_to,
    title,
    description,
    ...more,
  });
  await coordinator.task.assign({
    tasks: [
      task("proofread", "editor", "Proofread the slugs", "Read links.md beside the titles.", {
        dependencies: ["publish"],
        deadline: inHours(4),
      }),
      task("redirects", "operations", "Redirect the old addresses", "Point each old address at its slug.", {
        dependencies: ["publish"],
        priority: "high",
      }),
      task("announce", "editor", "Announce the new addresses", "One paragraph for the newsletter.", {
        dependencies: ["proofread", "redirects"],
      }),
      task("style-guide", "editor", "Add slugs to the style guide", "State the rules that slugify.mjs follows.", {
        priority: "low",
        deadline: inHours(-2),
      }),
    ],
  });
  await editor.task.update({ task_id: "proofread", status: "in_progress", progress_pct: 60, message: "3 of 5 read" });
  await editor.finding.share({
    topic: "Apostrophes in slugs",
    summary: `An apostrophe becomes a dash, so "What's New" gives "what-s-new"`,
    confidence: 0.8,
    sources: [{ url: "links.md", title: "The published links" }],
    tags: ["slugs"],
    task_id: "proofread",
  });
  await operations.task.update({
    task_id: "redirects",
    status: "blocked",
    message: "There is nothing to redirect from yet",
    blockers: ["The list of old addresses"],
  });
  const { message_id } = await operations.mail.send({
    recipient: "coordinator",
    subject: "Where are the old addresses?",
    body: "I need them for the redirects.",
    priority: "high",
    task_id: "redirects",
  });
  await coordinator.mail.send({
    recipient: "operations",
    subject: "Re: Where are the old addresses?",
    body: "I am asking for an export, and will answer on the task when it comes.",
    reply_to: message_id,
  });
}

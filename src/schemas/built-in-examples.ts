import type { Records } from "./records.js";

/** One task's life, which tells a reader more than generated values would. */
export const builtInExamples: Records = {
  task_assignment: {
    task_id: "t-42",
    assigned_by: "coordinator",
    assigned_to: "builder",
    priority: "high",
    title: "Add a health check",
    description: "GET /health answers 200 while the database is reachable.",
  },
  status_update: {
    task_id: "t-42",
    agent_id: "builder",
    status: "in_progress",
    progress_pct: 40,
    message: "The route is in; tests are next.",
  },
  coordination_message: {
    message_id: "m-7",
    sender: "builder",
    recipient: "coordinator",
    subject: "Which port?",
    body: "Should the health check share the public port?",
  },
  research_finding: {
    topic: "health checks",
    summary: "Load balancers give up on a probe after five seconds.",
    confidence: 0.8,
    sources: [{ url: "https://example.com/probes", title: "Probe settings", relevance: 0.9 }],
  },
  builder_output: {
    task_id: "t-42",
    language: "typescript",
    files: [{ path: "src/health.ts", purpose: "The route", lines: 24 }],
    test_results: { passed: 3, failed: 0, skipped: 0 },
  },
  audit_report: {
    task_id: "t-42",
    reviewed_by: "auditor",
    verdict: "pass_with_warnings",
    findings: [{ severity: "low", category: "quality", description: "The timeout is not configurable." }],
    overall_score: 88,
  },
};

const cast = ["builder", "coordinator", "auditor"];

/** With each agent that the fleet lacks replaced by one that it has, so that the example can be written as it is. */
export function exampleAmong(name: keyof Records, agents: string[]): Record<string, unknown> {
  const spare = agents.filter((agent) => !cast.includes(agent));
  const standIns = new Map<unknown, string | undefined>(
    cast.filter((part) => !agents.includes(part)).map((part, at) => [part, spare[at] ?? agents.at(-1)]),
  );
  const fields = Object.entries(builtInExamples[name]);
  return Object.fromEntries(fields.map(([field, value]) => [field, standIns.get(value) ?? value]));
}

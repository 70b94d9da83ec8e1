// A model's calls, in each host's own tools.

export const HOSTS = ["claude", "codex", "gemini", "opencode"];

export const writeFile =
  (path, content) =>
  ({ host }) =>
    ({
      claude: ["Write", { file_path: path, content: `${content}\n` }],
      codex: ["apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch`],
      gemini: ["write_file", { file_path: path, content: `${content}\n` }],
      opencode: ["write", { filePath: path, content: `${content}\n` }],
    })[host];

export const shell =
  (command) =>
  ({ host }) =>
    ({
      claude: ["Bash", { command }],
      codex: ["exec_command", { cmd: command, login: false, yield_time_ms: 30_000 }],
      gemini: ["run_shell_command", { command }],
      opencode: ["bash", { command, description: "Run it" }],
    })[host];

export const complete = (message = "It is done.") => ["fleet_task_update", { status: "completed", message }];

export const audit = (verdict, description = "Looked at it.") => [
  "fleet_task_audit",
  { verdict, overall_score: 50, findings: [{ severity: "high", description }] },
];

export const fleetTools = ({ tools }) => tools.filter((name) => name.includes("fleet_"));

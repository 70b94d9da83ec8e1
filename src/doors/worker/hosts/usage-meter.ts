import type { Usage } from "../program.js";

const MEASURES = ["tokens", "cost_usd"] as const;
const nothing = () => ({ tokens: 0, cost_usd: 0 });

/** Hosts repeat a reply's figures, and then give totals that include them. This spends each token once. */
export class UsageMeter {
  private readonly replies = new Map<string, Required<Usage>>();
  private readonly ofReplies = nothing();
  private readonly spent = nothing();

  constructor(private readonly spend: (usage: Usage) => void) {}

  reply(id: string, usage: Usage): void {
    const known = this.replies.get(id) ?? nothing();
    this.replies.set(id, known);
    const added = raise(known, usage);
    for (const measure of MEASURES) this.ofReplies[measure] += added[measure] ?? 0;
    this.total(this.ofReplies);
  }

  total(usage: Usage): void {
    const added = raise(this.spent, usage);
    if (Object.keys(added).length > 0) this.spend(added);
  }
}

/** Raises each figure that `usage` passes, and gives by how much. */
function raise(figures: Required<Usage>, usage: Usage): Usage {
  const added: Usage = {};
  for (const measure of MEASURES) {
    const more = (usage[measure] ?? 0) - figures[measure];
    if (!Number.isFinite(more) || more <= 0) continue;
    added[measure] = more;
    figures[measure] += more;
  }
  return added;
}

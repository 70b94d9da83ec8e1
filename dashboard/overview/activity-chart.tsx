import type { Activity } from "../../src/fleet/tasks/views/finished-over-time.js";
import { type Query, useQuery } from "../api/use-query.js";
import { Tabs } from "../parts/controls.js";
import { Loaded } from "../parts/loaded.js";
import { looks } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { duration, fullTime } from "../parts/time.js";
import { formatCount } from "../parts/wording.js";
import { hrefWith } from "../shell/route.js";

const spans = new Map([
  ["1h", 3600],
  ["24h", 86_400],
  ["7d", 7 * 86_400],
]);
const outcomes = ["completed", "failed", "cancelled"] as const;
type Period = Activity["periods"][number];

export const useActivity = (span: string | undefined): Query<Activity> =>
  useQuery("task.activity", { span: spans.get(span ?? "") }, ["task"]);

export function ActivityChart({ query, span }: { query: Query<Activity>; span: string | undefined }) {
  const tabs = [undefined, ...spans.keys()].map((each) => {
    return { label: each ?? "Auto", href: hrefWith({ span: each }), isCurrent: each === span };
  });
  return (
    <Panel title="Work finished" aside={<Tabs label="Time span" tabs={tabs} />}>
      <div class="chart">
        <Loaded query={query}>{(activity) => <Bars activity={activity} />}</Loaded>
      </div>
    </Panel>
  );
}

/** The least round, even number that is no less than `count`, so that the middle line is whole too. */
function ceilingOf(count: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(count, 1)));
  return ([2, 4, 6, 8, 10].find((each) => each * magnitude >= count) as number) * magnitude;
}

function tickFormat(step: number): Intl.DateTimeFormat {
  if (step >= 43_200) return new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
  if (step >= 3600) return new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric" });
  return new Intl.DateTimeFormat(undefined, { timeStyle: step < 60 ? "medium" : "short" });
}

const describe = (counts: Omit<Period, "start">) => outcomes.map((each) => `${counts[each]} ${each}`).join(", ");

function Bars({ activity: { periods, step, counted_from } }: { activity: Activity }) {
  const totals = { completed: 0, failed: 0, cancelled: 0 };
  for (const period of periods) for (const outcome of outcomes) totals[outcome] += period[outcome];
  const highest = Math.max(...periods.map(({ completed, failed, cancelled }) => completed + failed + cancelled));
  const top = ceilingOf(highest);
  const format = tickFormat(step);
  const ticks = [periods[0], periods[periods.length >> 1]].map((period) =>
    format.format(Date.parse(period?.start ?? "")),
  );
  return (
    <>
      <p class="legend">
        {outcomes.map((outcome) => (
          <span key={outcome} class={`tone-${looks[outcome].tone}`}>
            <strong>{formatCount(totals[outcome])}</strong> {outcome}
          </span>
        ))}
        <small class="end">per {duration(step)}</small>
      </p>
      <div class="plot" role="img" aria-label={`Tasks since ${ticks[0]}: ${describe(totals)}`}>
        <div class="scale">
          <span>{formatCount(top)}</span>
          <span>{formatCount(top / 2)}</span>
          <span>0</span>
        </div>
        <div class="bars">
          {periods.map((period) => (
            <div key={period.start} title={`${fullTime(period.start)}\n${describe(period)}`}>
              {outcomes
                .filter((outcome) => period[outcome] > 0)
                .map((outcome) => (
                  <span
                    key={outcome}
                    class={`tone-${looks[outcome].tone}`}
                    style={{ height: `${(100 * period[outcome]) / top}%` }}
                  />
                ))}
            </div>
          ))}
          {highest === 0 && <p class="muted">Nothing finished in this time</p>}
        </div>
        <div class="ticks">
          <span>{ticks[0]}</span>
          <span>{ticks[1]}</span>
          <span>now</span>
        </div>
      </div>
      {counted_from && (
        <p class="muted small">Only the latest tasks are counted: those since {fullTime(counted_from)}.</p>
      )}
    </>
  );
}

import type { ComponentChildren } from "preact";
import type { Board } from "../../src/fleet/board.js";
import { problems } from "../../src/fleet/tasks/task-view.js";
import { AssignButton } from "../actions/assignment-forms.js";
import { addresseesOf } from "../actions/suggestions.js";
import { Filter, Tabs } from "../parts/controls.js";
import { Page } from "../parts/page.js";
import { labelOf } from "../parts/wording.js";
import { href, route } from "../shell/route.js";

const layouts = { tasks: "Board", list: "List", graph: "Graph" };
export const taskLayouts = Object.keys(layouts);

/** What the board, the list and the graph have around them. */
export function TasksPage({ tools, children }: { tools?: ComponentChildren; children: ComponentChildren }) {
  const { view, params } = route.value;
  const { attention } = params;
  const tabs = Object.entries(layouts).map(([each, label]) => {
    const assignee = each === "graph" ? undefined : params.assignee;
    return { label, href: href(each, { assignee, attention }), isCurrent: each === view };
  });
  return (
    <Page title="Tasks" actions={<AssignButton />}>
      <div class="toolbar">
        <Tabs label="Layout" tabs={tabs} />
        <Filter
          param="attention"
          label="Attention"
          any="Problem or not"
          value={attention}
          options={problems}
          labelOf={labelOf}
        />
        {tools}
      </div>
      {children}
    </Page>
  );
}

export function AssigneeFilter({ board, value }: { board: Board | undefined; value: string | undefined }) {
  return <Filter param="assignee" label="Assignee" value={value} options={addresseesOf(board?.agents)} />;
}

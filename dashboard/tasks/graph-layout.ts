import { Graph, layout, type Point } from "@dagrejs/dagre";
import type { GraphTask } from "../../src/fleet/tasks/views/neighbourhood.js";

export const NODE = { width: 172, height: 64 };

export interface Layout {
  width: number;
  height: number;
  /** The top left corner of each task, by its place in the list. */
  corners: Point[];
  edges: { from: number; to: number; path: string }[];
}

/** For each task, the places of its dependencies. Ids are any text, so the layout library gets numbers. */
export function linksOf(tasks: GraphTask[]): number[][] {
  const places = new Map(tasks.map(({ task_id }, at) => [task_id, at]));
  return tasks.map(({ dependencies }) => dependencies.map((id) => places.get(id) as number));
}

const MOST_ARROWS = 100;

/** A tangle takes long to lay out and cannot be read. It loses the arrows that a chain of others implies. */
function untangled(links: number[][]): number[][] {
  if (links.flat().length <= MOST_ARROWS) return links;
  return links.map((direct) => {
    const indirect = new Set(direct.flatMap((at) => links[at] ?? []));
    for (const at of indirect) for (const further of links[at] ?? []) indirect.add(further);
    return direct.filter((at) => !indirect.has(at));
  });
}

export function layOut(links: number[][]): Layout {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    nodesep: 20,
    edgesep: 12,
    ranksep: 48,
    marginx: 20,
    marginy: 20,
  });
  for (const at of links.keys()) graph.setNode(String(at), { ...NODE });
  const pairs = untangled(links).flatMap((dependencies, to) => dependencies.map((from) => ({ from, to })));
  for (const { from, to } of pairs) graph.setEdge(String(from), String(to), {});
  layout(graph);

  const centres: Point[] = links.map((_, at) => graph.node(String(at)));
  const edges = pairs.map(({ from, to }) => {
    const [start, end] = [centres[from] as Point, centres[to] as Point];
    // The points alternate between gaps and columns. Those in columns are where the edge passes other tasks.
    const route: Point[] = graph.edge(String(from), String(to)).points;
    const passes = route.slice(1, -1).filter((_, at) => at % 2 === 1);
    return { from, to, path: pathThrough([start, ...passes, end]) };
  });
  const { width = 0, height = 0 } = graph.graph();
  const corners = centres.map(({ x, y }) => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 }));
  return { width, height, corners, edges };
}

/** Level across each column, with a curve across each gap. */
function pathThrough(centres: Point[]): string {
  const half = NODE.width / 2;
  const curves = centres.slice(1).map((to, at) => {
    const from = centres[at] as Point;
    const middle = (from.x + to.x) / 2;
    return `${at === 0 ? "M" : "L"}${from.x + half},${from.y}C${middle},${from.y} ${middle},${to.y} ${to.x - half - 6},${to.y}`;
  });
  return `${curves.join("")}h5`;
}

import { isDeepStrictEqual } from "node:util";
import { describe, literal } from "../describe.js";
import { listOf, mostIssues } from "../issues.js";
import type { JsonSchema } from "../record-type.js";
import { anything, besides, link, type Node, nothing, reach, schemasIn } from "../schema-graph.js";
import { withinTimeLimit } from "../time-limit.js";
import { accepts, asStored } from "../validator.js";
import { EACH, type FieldPath, formatFieldPath } from "./field-path.js";
import { keywordsByType, rulesOf } from "./keywords.js";
import { haveSameRules, resolved } from "./same-rules.js";
import { areExclusive, takesEveryScalarOf, typesOf } from "./value-sets.js";

export interface SchemaChange {
  kind: "breaking" | "added" | "wider";
  /** As in `steps[].kind`; empty for the record as a whole. */
  path: string;
  message: string;
}

/**
 * What differs between two schemas, wording aside. With nothing "breaking", `after` takes every record of declared
 * fields that `before` took. Whatever cannot be shown to be safe is breaking.
 */
export function changesBetween(before: JsonSchema, after: JsonSchema): SchemaChange[] {
  const old = link(before);
  const changes = withinTimeLimit("Comparing the schemas", 0, () =>
    new Comparison(old).compare(old, link(after), false),
  ).map(({ kind, at, tail }) => {
    const path = formatFieldPath(at);
    return { kind, path, message: `${path || "The record"} ${tail}.` };
  });
  const distinct = new Map<string, SchemaChange>();
  for (const each of changes)
    if (each.kind === "breaking" || !distinct.has(each.message)) distinct.set(each.message, each);
  return [...distinct.values()];
}

interface Change {
  kind: SchemaChange["kind"];
  at: FieldPath;
  tail: string;
}

const change = (kind: Change["kind"], tail: string, ...at: FieldPath): Change => ({ kind, at, tail });
const breaks = (each: Change) => each.kind === "breaking";
const under = (step: FieldPath[number], changes: Change[]) =>
  changes.map((each) => ({ ...each, at: [step, ...each.at] }));
const retyped = (kind: Change["kind"], old: Node, next: Node) =>
  change(kind, `was ${describe(old)}, and is now ${describe(next)}`);
const isFree = (node: Node) => rulesOf(node).length === 0;

/** A change in these can turn a wider part into a narrower whole, so they must stay as they are. */
const fixedKeywords =
  "const not if then else contains minContains maxContains dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems".split(
    " ",
  );

class Comparison {
  readonly #results = new Map<string, Change[]>();
  readonly #numbers = new Map<Node, number>();
  readonly #oldNames: Set<string>;

  constructor(oldRoot: Node) {
    const nodes = reach([oldRoot], schemasIn);
    this.#oldNames = new Set(
      nodes.flatMap((node) => [...Object.keys(node.properties ?? {}), ...(node.required ?? [])]),
    );
  }

  /** `shared` says that other schemas apply to the same value, and may declare fields that these two do not. */
  compare(old: Node, next: Node, shared: boolean): Change[] {
    const pair = `${this.#numberOf(old)} ${this.#numberOf(next)} ${shared}`;
    const known = this.#results.get(pair);
    if (known) return known;
    // A recursive schema comes back to this pair, and may assume that it is safe.
    const assumedFrom = this.#results.set(pair, []).size;
    const found = this.#compare(resolved(old), resolved(next), shared);
    const changes = [
      ...found.filter(breaks).slice(0, mostIssues),
      ...found.filter((each) => !breaks(each)).slice(0, mostIssues),
    ];
    if (changes.some(breaks)) {
      for (const [later, result] of [...this.#results].slice(assumedFrom))
        if (!result.some(breaks)) this.#results.delete(later);
    }
    this.#results.set(pair, changes);
    return changes;
  }

  #numberOf(node: Node): number {
    if (!this.#numbers.has(node)) this.#numbers.set(node, this.#numbers.size);
    return this.#numbers.get(node) as number;
  }

  #compare(old: Node, next: Node, shared: boolean): Change[] {
    if (haveSameRules(old, next)) return [];
    if (old === nothing || isFree(next)) return [retyped("wider", old, next)];
    if (next === nothing) return [retyped("breaking", old, next)];
    if (old.enum) {
      const lost = old.enum.filter((value) => accepts(old, asStored(value)) && !accepts(next, asStored(value)));
      if (lost.length === 0 && next.enum?.every((value) => accepts(old, asStored(value)))) return [];
      return [
        lost.length > 0
          ? change("breaking", `no longer takes ${listOf(lost.map(literal))}`)
          : retyped("wider", old, next),
      ];
    }
    const evaluates = next.unevaluatedProperties ?? next.unevaluatedItems;
    const fixed = [
      ...fixedKeywords,
      ...(evaluates ? ["allOf", "anyOf", "oneOf", "additionalProperties", "items", "prefixItems"] : []),
    ];
    if (next.oneOf && (next.anyOf || !areExclusive(next.oneOf))) fixed.push("oneOf");
    if (old.oneOf && old.anyOf) fixed.push("oneOf");
    const altered = fixed.filter(
      (keyword) => !haveSameRules({ [keyword]: old[keyword] }, { [keyword]: next[keyword] }),
    );
    if (altered.length > 0) return [change("breaking", `has a changed ${listOf(altered.map(literal), "and")} rule`)];

    const isShared = shared || [old, next].some(hasSeveralParts);
    const [oldBranches, nextBranches] = [old, next].map(
      (node) => node.anyOf ?? (fixed.includes("oneOf") ? undefined : node.oneOf),
    );
    const [oldRest, nextRest] = [old, next].map(({ anyOf: _, oneOf: __, ...rest }) => rest) as [Node, Node];
    if (oldBranches && !nextBranches && isFree(oldRest))
      return this.#compareChoices(old, next, oldBranches, [next], isShared);
    const changes =
      isFree(nextRest) && isFree(oldRest) === Boolean(oldBranches) ? [] : this.#compareOwn(oldRest, nextRest, isShared);
    if (nextBranches) {
      const choices = oldBranches ?? typesOf(old).map((type) => ({ ...old, type: [type] }));
      changes.push(...this.#compareChoices(old, next, choices, nextBranches, isShared));
    } else if (oldBranches) changes.push(change("breaking", "lost its list of choices"));
    return changes;
  }

  /** Each old choice needs a new one that takes all that it took. */
  #compareChoices(old: Node, next: Node, olds: Node[], nexts: Node[], shared: boolean): Change[] {
    const weight = (changes: Change[]) => changes.filter(breaks).length * 1000 + changes.length;
    const changes = olds.flatMap((choice) => {
      const alike = nexts.filter((each) => !areExclusive([choice, each]));
      const tried = (alike.length > 0 ? alike : nexts).map((each) => this.compare(choice, each, shared));
      const best = tried.reduce((a, b) => (weight(b) < weight(a) ? b : a));
      return alike.length === 0 && best.some(breaks)
        ? [change("breaking", `no longer takes ${describe(choice)}`)]
        : best;
    });
    if (nexts.length > olds.length && !changes.some(breaks)) changes.push(retyped("wider", old, next));
    return changes;
  }

  #compareOwn(old: Node, next: Node, shared: boolean): Change[] {
    if (!takesEveryScalarOf(old, next)) return [retyped("breaking", old, next)];
    const changes = takesEveryScalarOf(next, old) ? [] : [retyped("wider", old, next)];
    if ((old.allOf?.length ?? 0) !== (next.allOf?.length ?? 0))
      changes.push(change("breaking", 'has a changed "allOf" rule'));
    else
      for (const [at, part] of next.allOf?.entries() ?? [])
        changes.push(...this.compare(old.allOf?.[at] as Node, part, shared));
    if (typesOf(old).includes("object")) changes.push(...this.#compareFields(old, next, shared));
    if (typesOf(old).includes("array")) {
      const tuple = Math.max(old.prefixItems?.length ?? 0, next.prefixItems?.length ?? 0);
      for (let at = 0; at <= tuple && at < Number(old.maxItems ?? tuple + 1); at++) {
        const [was, is] = [old, next].map((node) => node.prefixItems?.[at] ?? node.items ?? anything) as [Node, Node];
        changes.push(...under(at < tuple ? at : EACH, this.compare(was, is, shared)));
      }
    }
    return changes;
  }

  #compareFields(old: Node, next: Node, shared: boolean): Change[] {
    const changes: Change[] = [];
    const [oldRequired, nextRequired] = [new Set(old.required), new Set(next.required)];
    for (const name of nextRequired) {
      if (!oldRequired.has(name))
        changes.push(change("breaking", old.properties?.[name] ? "is now required" : "is new and required", name));
    }
    for (const name in old.properties) {
      if (!next.properties?.[name]) changes.push(change("breaking", "was removed", name));
    }
    for (const name of oldRequired) {
      const wasRemoved = old.properties?.[name] && !next.properties?.[name];
      if (!nextRequired.has(name) && !wasRemoved) changes.push(change("wider", "is no longer required", name));
    }
    const patterns = Object.entries(old.patternProperties ?? {});
    for (const [name, field] of Object.entries(next.properties ?? {})) {
      const was = old.properties?.[name];
      if (!was && !nextRequired.has(name)) changes.push(change("added", "is a new optional field", name));
      const matched = patterns.find(([pattern]) => new RegExp(pattern, "u").test(name))?.[1];
      const governing = was ?? matched ?? old.additionalProperties ?? old.unevaluatedProperties ?? anything;
      const wasDeclared = was || oldRequired.has(name) || (shared && this.#oldNames.has(name));
      const wasRuled = !isFree(governing) && governing !== nothing;
      if (wasDeclared || wasRuled) {
        changes.push(
          ...under(
            name,
            this.compare(governing === nothing && !was ? anything : governing, field, shared || patterns.length > 0),
          ),
        );
      }
    }
    if (
      !isDeepStrictEqual(
        patterns.map(([pattern]) => pattern),
        Object.keys(next.patternProperties ?? {}),
      )
    ) {
      changes.push(change("breaking", 'has a changed "patternProperties" rule'));
    }
    for (const [pattern, rule] of patterns) {
      changes.push(...under("*", this.compare(rule, next.patternProperties?.[pattern] ?? rule, true)));
    }
    const [oldRest = anything, nextRest = anything] = [old.additionalProperties, next.additionalProperties];
    if (oldRest !== nextRest && nextRest === nothing)
      changes.push(change("breaking", "no longer takes unknown fields"));
    else if (oldRest !== nextRest && oldRest === nothing) changes.push(change("wider", "now takes unknown fields"));
    else changes.push(...under("*", this.compare(oldRest, nextRest, shared)));
    if (next.propertyNames) {
      const [was, is] = [old, next].map((node) => ({
        type: ["string"],
        ...resolved(node.propertyNames ?? anything),
      })) as [Node, Node];
      changes.push(
        ...this.compare(was, is, shared).map((each) => ({ ...each, tail: `has field names whose rule ${each.tail}` })),
      );
    }
    return changes;
  }
}

const objectAndArrayKeywords = new Set(Object.keys({ ...keywordsByType.object, ...keywordsByType.array }));

const hasSeveralParts = (node: Node) =>
  (node.allOf?.length ?? 0) > 0 ||
  !areExclusive(node.anyOf ?? node.oneOf ?? []) ||
  (besides(node).length > 0 &&
    rulesOf(node).some((keyword) => objectAndArrayKeywords.has(keyword) || keyword === "if"));

import { SHARED_FINDINGS } from "../fleet/findings/finding.js";
import { mayRead } from "../fleet/mail/message.js";
import type { Call } from "../memory/calls/call.js";
import type { Engine } from "../memory/calls/engine.js";
import { prefixRange } from "../storage/key-space.js";
import type { Filter } from "./document.js";
import { type Answer, find, type Request } from "./find.js";
import { type FleetDocument, facet, fleetCorpus } from "./fleet-documents.js";
import type { Meaning } from "./meaning/meaning.js";
import { SearchIndex } from "./search-index.js";

/** As many of the newest findings as stand in for the rest while a large store has no index. */
const LATEST_FINDINGS = 100;

/** The index of an open store, and its model if the settings name one. */
export class FleetIndex {
  readonly index: SearchIndex<FleetDocument>;
  private loading: Promise<Meaning> | undefined;

  constructor(private readonly engine: Engine) {
    this.index = new SearchIndex(engine.store, fleetCorpus);
  }

  meaning(): Promise<Meaning> | undefined {
    const settings = this.engine.settings.search;
    if (settings)
      this.loading ??= import("./meaning/meaning.js").then(({ Meaning }) => new Meaning(this.index, settings));
    return this.loading;
  }

  async close(): Promise<void> {
    await (await this.loading)?.close();
    this.index.close();
  }
}

export interface FleetRequest
  extends Pick<
    Request<FleetDocument>,
    "text" | "query" | "filter" | "limit" | "keepsCopies" | "mayWait" | "leastHeld"
  > {
  /** It never waits for a large store to be indexed: until a search has done that, it looks among the newest findings. */
  inHaste?: boolean;
  wordsOnly?: boolean;
}

/** Searches as the caller. */
export async function findInFleet(call: Call, request: FleetRequest): Promise<Answer<FleetDocument>> {
  const { engine, caller } = call;
  const service = engine.service(FleetIndex);
  const readers = [facet.anyReader, ...(caller.agent === undefined ? [] : [facet.reader(caller.agent)])];
  const visible: Filter = { facets: caller.access === "admin" ? [] : [readers] };
  const latest = { ...prefixRange(SHARED_FINDINGS), reverse: true, limit: LATEST_FINDINGS };
  return find(
    service.index,
    {
      ...request,
      visible,
      filter: { ...request.filter, facets: [...request.filter.facets, ...visible.facets] },
      allows: ({ message }) => !message || mayRead(caller, message),
      meaning: request.wordsOnly ? undefined : await service.meaning(),
      inHaste: request.inHaste ? { ifFarBehind: async () => (await engine.store.scan(latest)).entries } : undefined,
    },
    call,
  );
}

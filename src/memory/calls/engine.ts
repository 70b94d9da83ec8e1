import { type FoundStore, locationOf } from "../../config/find-store.js";
import type { Settings } from "../../config/settings.js";
import { MemorySyncError } from "../../errors.js";
import type { BackendOptions } from "../../storage/backend.js";
import { Store } from "../../storage/store.js";
import { Roster } from "../agents/roster.js";
import { ReadCounts } from "../keys/read-counts.js";
import { Registry } from "../record-types/registry.js";

export type EngineOptions = Pick<BackendOptions, "notify" | "clockOffset">;

/** State that a feature keeps for as long as its store is open. */
type Service<T> = new (engine: Engine) => T;

/** One open store and what this process keeps about it. */
export class Engine {
  readonly settings: Settings;
  readonly store: Store;
  readonly registry: Registry;
  readonly roster: Roster;
  readonly readCounts: ReadCounts;
  private readonly services = new Map<Service<object>, object>();
  private running = 0;
  private closing: Promise<void> | undefined;
  private onIdle: (() => void) | undefined;

  constructor(
    readonly found: FoundStore,
    options: EngineOptions,
  ) {
    const settings = found.settings;
    const { durability = "disk", history } = settings;
    this.settings = settings;
    this.store = new Store(() => locationOf(settings), { ...options, durability, history });
    this.registry = new Registry(this.store);
    this.roster = new Roster(this.store, settings);
    this.readCounts = new ReadCounts(this.store, settings.syncInterval ?? 5);
  }

  /** Made on first use; its `close`, if it has one, runs before the store's. */
  service<T extends object>(kind: Service<T>): T {
    let service = this.services.get(kind);
    if (!service) {
      service = new kind(this);
      this.services.set(kind, service);
    }
    return service as T;
  }

  get isClosing(): boolean {
    return this.closing !== undefined;
  }

  /** Each call enters and leaves, so that `close` cannot cut a write short. */
  enter(): void {
    if (this.closing) throw new MemorySyncError("usage", "This memory has been closed. Open it again.");
    this.running++;
  }

  leave(): void {
    if (--this.running === 0) this.onIdle?.();
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private async shutDown(): Promise<void> {
    this.store.wakeUps.close();
    if (this.running > 0) {
      await new Promise<void>((resolve) => {
        this.onIdle = resolve;
      });
    }
    try {
      await this.readCounts.flush();
      for (const service of this.services.values()) await (service as { close?(): unknown }).close?.();
    } finally {
      await this.store.close();
    }
  }
}

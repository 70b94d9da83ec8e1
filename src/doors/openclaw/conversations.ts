import type { Connection } from "../../operations/connection.js";
import type { OperationName } from "../../operations/table.js";
import { Conversation } from "../tools/conversation.js";
import type { AgentConnections } from "./agent-connections.js";
import { isRunSession, type TurnContext } from "./host.js";

/** Past this, the longest idle are forgotten, and their reports are judged as any that names no attempt. */
const MOST_KEPT = 1000;

export type Turn = TurnContext & { agentId: string };

/** The host makes its tools anew for each turn, so what a conversation has claimed is kept here. */
export class Conversations {
  /** Hears of each operation that a tool has run. */
  onResult: ((turn: Turn, operation: OperationName, output: unknown) => void) | undefined;
  private readonly kept = new Map<string, Conversation>();

  constructor(private readonly connections: AgentConnections) {}

  of({ agentId, sessionKey, sessionId }: Turn): Conversation {
    // A run's conversation is told of its claim before the host has given it an id.
    const key = JSON.stringify([agentId, sessionKey, isRunSession(sessionKey) ? null : sessionId]);
    const conversation = this.kept.get(key) ?? this.begin({ agentId, sessionKey });
    this.kept.delete(key);
    this.kept.set(key, conversation);
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value as string);
    return conversation;
  }

  private begin(turn: Turn): Conversation {
    const connection = this.connections.connectionOf(turn.agentId);
    const overheard: Connection = {
      call: async (name, input, options) => {
        const output = await connection.call(name, input, options);
        this.onResult?.(turn, name, output);
        return output as never;
      },
      close: () => connection.close(),
      get closed() {
        return connection.closed;
      },
    };
    return new Conversation(overheard, turn.agentId);
  }
}

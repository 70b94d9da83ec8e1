/** The time in a slower reply is too old to count on from. */
const SLOWEST_REPLY_MS = 100;
const TRUSTED_MS = 60_000;
const SET_BACK_MS = 5000;

/** A server's time, counted on from its last reply. */
export class ServerClock {
  /** Its time, and that of this machine's two clocks, at one moment. */
  private sample = { server: 0, ticks: -Infinity, wall: 0 };
  private latest = 0;

  constructor(private readonly offset: () => number) {}

  /** Call it as a request is sent, and what it returns with the time in the reply. */
  timeReply(): (now: number) => void {
    const [asked, offset] = [performance.now(), this.offset()];
    return (now) => this.set(now - offset, asked);
  }

  private set(server: number, asked: number): void {
    // Replies overtake one another by a little. More than that, and the server's clock was set back.
    if (server > this.latest || this.latest - server > SET_BACK_MS) this.latest = server;
    const ticks = performance.now();
    if (ticks - asked <= SLOWEST_REPLY_MS) this.sample = { server, ticks, wall: Date.now() };
  }

  /** Never before a time that the server has given. Undefined when it has to be asked. */
  estimate(): number | undefined {
    const { server, ticks, wall } = this.sample;
    const elapsed = performance.now() - ticks;
    // The two clocks part when the machine sleeps.
    if (elapsed > TRUSTED_MS || Math.abs(Date.now() - wall - elapsed) > SLOWEST_REPLY_MS) return undefined;
    return Math.max(this.latest, Math.floor(server + elapsed)) + this.offset();
  }
}

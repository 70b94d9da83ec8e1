/** Lets a few reads run at once. A read's size is known only afterwards, so this is what bounds their memory. */
export class ReadSlots {
  private readonly queue: (() => void)[] = [];

  constructor(private free: number) {}

  /** For a read whose result is sent or refused at once. */
  readonly run = <T>(read: () => Promise<T>): Promise<T> => this.hold(read, this.passOn);

  /** What a wait finds is kept until its token has been checked again, in the next turn of the event loop. */
  readonly runLook = <T>(look: () => Promise<T>): Promise<T> => this.hold(look, () => setImmediate(this.passOn));

  private async hold<T>(read: () => Promise<T>, release: () => unknown): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.queue.push(resolve));
    try {
      return await read();
    } finally {
      release();
    }
  }

  private readonly passOn = () => {
    const next = this.queue.shift();
    if (next) next();
    else this.free++;
  };
}

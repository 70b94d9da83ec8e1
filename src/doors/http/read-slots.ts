/** Lets a few reads run at once. A read's size is known only afterwards, so this is what bounds their memory. */
export class ReadSlots {
  private readonly queue: (() => void)[] = [];

  constructor(private free: number) {}

  readonly run = async <T>(read: () => Promise<T>): Promise<T> => {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.queue.push(resolve));
    try {
      return await read();
    } finally {
      // By the next turn of the event loop, the result has been sent or refused.
      setImmediate(this.passOn);
    }
  };

  private readonly passOn = () => {
    const next = this.queue.shift();
    if (next) next();
    else this.free++;
  };
}

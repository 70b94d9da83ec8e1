/** Lines up this process's writers on a contended key. Racing, n of them would need n² tries. */
export class KeyQueue {
  private readonly last = new Map<string, Promise<void>>();

  /** Resolves when it is the caller's turn, to the function that ends it. */
  async take(key: string): Promise<() => void> {
    const before = this.last.get(key);
    let end = () => {};
    const mine = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.last.set(key, mine);
    await before;
    return () => {
      if (this.last.get(key) === mine) this.last.delete(key);
      end();
    };
  }
}

/** No event that a host's reader needs is near this long. */
const LONGEST_LINE = 16 * 1024 * 1024;

/** Joins text that is cut anywhere into lines. One that is too long is cut short. */
export class LineSplitter {
  private unfinished = "";

  constructor(private readonly onLine: (line: string) => void) {}

  write(text: string): void {
    for (const [at, part] of text.split("\n").entries()) {
      if (at > 0) this.end();
      if (this.unfinished.length < LONGEST_LINE) this.unfinished += part;
    }
  }

  end(): void {
    const line = this.unfinished.trimEnd();
    this.unfinished = "";
    if (line !== "") this.onLine(line);
  }
}

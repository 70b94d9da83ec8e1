/** The end of a text of any length. */
export class Tail {
  private kept = "";
  private length = 0;

  constructor(private readonly most: number) {}

  add(text: string): void {
    this.length += text.length;
    this.kept += text;
    if (this.kept.length > 2 * this.most) this.kept = this.kept.slice(-this.most);
  }

  toString(): string {
    const end = this.kept.slice(-this.most).toWellFormed().trim();
    const dropped = this.length - this.most;
    return dropped > 0 ? `[${dropped} earlier characters left out]\n${end}` : end;
  }
}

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
    if (this.length <= this.most) return this.kept.toWellFormed().trim();
    // The word at the cut goes too: half of a secret would not be recognised as one.
    const end = this.kept.slice(-this.most).replace(/^\S{0,1024}\s/, "");
    return `[${this.length - end.length} earlier characters left out]\n${end.toWellFormed().trim()}`;
  }
}

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A line that the fleet remembers about a repository. It is kept in `.git`, apart from the user's config. */
export class Note {
  private readonly file: string;

  constructor(gitFolder: string, name: string) {
    this.file = join(gitFolder, "memory-sync", name);
  }

  read(): string | undefined {
    return (existsSync(this.file) && readFileSync(this.file, "utf8")) || undefined;
  }

  write(text: string): void {
    if (this.read() === text) return;
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, text);
  }
}

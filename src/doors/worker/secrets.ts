// Keeps the fleet's tokens, and the keys in a worker's environment, out of what others can read.

const secretName =
  /TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK|KEYS?($|_)|(^|_)(AUTH|PAT|PASS|DSN)($|_)/i;
/** A shorter value is more likely a switch than a key, and hiding it would garble the text. */
const SHORTEST = 8;
const FLEET_TOKEN = "msync_[0-9a-f]{12}_[0-9a-f]{64}";
const startOfFleetToken = /(m|ms|msy|msyn|msync|msync_[0-9a-f_]{0,76})$/;

export class Secrets {
  private readonly values: string[];
  private readonly pattern: RegExp;

  /** `alsoNamed` are variables that hold secrets whatever they are called. */
  constructor(env: NodeJS.ProcessEnv, alsoNamed: readonly string[] = []) {
    const found = Object.entries(env).flatMap(([name, value = ""]) => {
      const password = /^[\w+]+:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1];
      // A URL's password is hidden with its colon and @, since it may be a short or common word.
      const inUrl = password ? [`:${password}@`, ...(password.length >= SHORTEST ? [password] : [])] : [];
      const whole = secretName.test(name) || alsoNamed.includes(name) ? value.split("\n") : [];
      return [...inUrl, ...whole.map((line) => line.trim()).filter((line) => line.length >= SHORTEST)];
    });
    const forms = found.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]);
    this.values = [...new Set(forms)].sort((a, b) => b.length - a.length);
    const literals = this.values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.pattern = new RegExp([...literals, FLEET_TOKEN].join("|"), "g");
  }

  hide(text: string): string {
    return text.replace(this.pattern, "[secret]");
  }

  /** For text that comes in pieces. `rest` may be the start of a secret, so it goes before the next piece. */
  hideSoFar(text: string): { safe: string; rest: string } {
    let cut = text.length - (startOfFleetToken.exec(text.slice(-100))?.[0].length ?? 0);
    for (const value of this.values) {
      let at = text.indexOf(value[0] as string, text.length - value.length + 1);
      while (at >= 0 && at < cut && !value.startsWith(text.slice(at))) at = text.indexOf(value[0] as string, at + 1);
      if (at >= 0) cut = Math.min(cut, at);
    }
    // What looks like the start of one secret may be the end of another.
    for (const { index, 0: secret } of text.matchAll(this.pattern)) {
      if (index < cut && cut < index + secret.length) cut = index;
    }
    return { safe: this.hide(text.slice(0, cut)), rest: text.slice(cut) };
  }
}

import type { Static } from "typebox";
import type { Issue } from "../errors.js";

const name = { type: "string", minLength: 1 } as const;

export const searchSettingsSchema = {
  type: "object",
  description: "Search by meaning as well as by words",
  required: ["model"],
  properties: {
    model: { ...name, description: '"local", or the name of a model at url' },
    url: { ...name, description: "An OpenAI-style embeddings endpoint" },
    key_env: { ...name, description: "The environment variable that holds the endpoint's key" },
    rerank: { type: "boolean", description: "Reorder the best results with a local cross-encoder" },
  },
  additionalProperties: false,
} as const;

export type SearchSettings = Static<typeof searchSettingsSchema>;

/** What the schema cannot say. No value is repeated, since it may be a key in the wrong place. */
export function searchIssues(settings: SearchSettings | undefined): Issue[] {
  if (!settings) return [];
  const { model, url, key_env } = settings;
  const issue = (field: string, problem: string) => [
    { path: `search.${field}`, message: `search.${field} ${problem}.` },
  ];
  if (url === undefined) {
    if (model !== "local") return issue("model", 'must be "local", unless search.url names an endpoint');
    return key_env === undefined ? [] : issue("key_env", "needs search.url");
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return issue("url", "must be an http or https address");
  const { username, password } = new URL(url);
  if (username || password)
    return issue("url", "must hold no user or password. Name the key's variable in search.key_env");
  const isVariable = key_env === undefined || /^[A-Z_][A-Z0-9_]*$/i.test(key_env);
  return isVariable ? [] : issue("key_env", "must be the name of an environment variable, not the key itself");
}

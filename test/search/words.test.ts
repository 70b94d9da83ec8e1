import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { allOf, countHeld } from "../../src/search/text/query.js";
import { scratchFolder } from "../support/scratch.js";

const texts = {
  k1: "See POL-358 first",
  k2: "358 items under pol",
  k3: "the ratio a:b holds",
  k4: "She said \"it's fine",
  k5: "salt AND pepper, NOT sugar",
  k6: "我们需要比较三种书架材料的价格",
  k7: "データベースの移行は明日です",
  k8: "선반은 합판으로 만들었다",
  k9: "ชั้นวางทำจากไม้อัด",
  k10: "Größe des Cafés in Łódź",
  k11: "ΟΔΟΣ Αθήνας, Привет мир",
  k12: "The workers were running migrations",
  k13: "ship it 🚀 on ＡＢＣ手机",
  k14: "लकड़ी की अलमारी",
  k15: "الخَشَب رخيص",
  k16: { chat_id: 12345678901234567890n },
  k17: "getUser 42, parseHTTPResponse, listURLs, base64Encode, größteZahl",
};

let memory: Awaited<ReturnType<typeof openMemory>>;
beforeAll(async () => {
  memory = await openMemory({ path: scratchFolder(), backend: "sqlite", durability: "process" });
  await memory.transact({ writes: Object.entries(texts).map(([key, value]) => ({ key, value })) });
});
afterAll(() => memory.close());

const find = async (query) =>
  (await memory.search({ query, match: "all", limit: 100 })).results.map(({ key }) => key).sort();

test.each([
  ["POL-358", ["k1"]],
  ["pol 358", ["k1", "k2"]],
  ["a:b", ["k3"]],
  ["\"it's", ["k4"]],
  ['"', []],
  ["AND", ["k5"]],
  ["NOT sugar", ["k5"]],
  ["salt OR ratio", []],
  ["sal*", []],
  ["title:ratio", []],
  ["书架", ["k6"]],
  ["书架材料", ["k6"]],
  ["架", ["k6"]],
  ["格", ["k6"]],
  ["书材", []],
  ["价格 比较", ["k6"]],
  ["ベース", ["k7"]],
  ["ﾃﾞｰﾀ", ["k7"]],
  ["합판", ["k8"]],
  ["합판".normalize("NFD"), ["k8"]],
  ["ไม้อัด", ["k9"]],
  ["GROSSE cafe lodz", ["k10"]],
  ["café".normalize("NFD"), ["k10"]],
  ["οδός ПРИВЕТ", ["k11"]],
  ["worker runs migration", ["k12"]],
  ["🚀", ["k13"]],
  ["abc手机", ["k13"]],
  ["लकड़ी", ["k14"]],
  ["الخشب", ["k15"]],
  ["users", ["k17"]],
  ["getuser", ["k17"]],
  ["parse http response urls base64 encode zahl", ["k17"]],
  ["user-42", []],
  ["setUser", []],
  ["chat_id 12345678901234567890", ["k16"]],
])("%s is searched as text", async (query, keys) => {
  expect(await find(query)).toEqual(keys);
});

test("a word inside a name counts for less than the word itself, and a name finds only itself", async () => {
  const values = { plain: "the invoice is late", name: "sendInvoice calls sendInvoice again" };
  await memory.transact({ writes: Object.entries(values).map(([key, value]) => ({ key, value })) });
  const ranked = async (query) => (await memory.search({ query })).results.map(({ key }) => key);
  expect([await ranked("invoice"), await ranked("sendInvoice")]).toEqual([["plain", "name"], ["name"]]);
});

test("a snippet shows the match in a long text without spaces", async () => {
  await memory.write({ key: "long", value: `${"𠮷山".repeat(300)}熊猫${"𠮷川".repeat(300)}` });
  const [{ snippet }] = (await memory.search({ query: "熊猫" })).results;
  expect([snippet.includes("熊猫"), snippet.isWellFormed(), snippet.length < 210]).toEqual([true, true, true]);
  await memory.delete({ key: "long" });
});

test("any text can be stored and asked for, and the index agrees with a plain comparison", async () => {
  const unit = fc.oneof(fc.constantFrom(...'abAB "*-+#.书架ก½é\0'), fc.string({ unit: "binary", maxLength: 1 }));
  const text = (maxLength) => fc.string({ unit, minLength: 1, maxLength }).filter((drawn) => drawn !== "");
  const agrees = async (value, other) => {
    await memory.write({ key: "~", value });
    const holds = (query) => countHeld(allOf(query), [value]) === allOf(query).terms.length;
    for (const query of [value, other]) {
      expect((await find(query)).includes("~")).toBe(allOf(query).terms.length > 0 && holds(query));
    }
    expect(holds(value)).toBe(true);
  };
  await fc.assert(fc.asyncProperty(text(12), text(3), agrees), { seed: 2, numRuns: 300 });
});

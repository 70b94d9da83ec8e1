import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { download } from "../../../src/search/meaning/download.js";
import { scratchFolder } from "../../support/scratch.js";
import { serve } from "./scripted-server.js";

const content = randomBytes(300_000);
const sha256 = createHash("sha256").update(content).digest("hex");

async function downloading(handler) {
  const [url, folder] = [await serve(handler), scratchFolder()];
  const path = join(folder, "model");
  const fetchIt = (options = {}) => download({ url, bytes: content.length, sha256 }, path, "download", options);
  return { fetchIt, path, files: () => readdirSync(folder), isWhole: () => readFileSync(path).equals(content) };
}

test("a download that was cut off goes on from there, with progress", async () => {
  const ranges = [];
  let cut: () => void;
  const { fetchIt, files, isWhole } = await downloading(({ headers: { range } }, response) => {
    ranges.push(range);
    if (range) return response.writeHead(206).end(content.subarray(Number(/\d+/.exec(range))));
    response.write(content.subarray(0, 100_000));
    cut = () => response.destroy();
  });
  await expect(fetchIt({ onProgress: ({ done }) => done === 100_000 && cut() })).rejects.toThrow(
    /could not be downloaded/,
  );
  const progress = [];
  await fetchIt({ onProgress: (step) => progress.push(step) });
  await fetchIt();
  expect([ranges, files(), isWhole()]).toEqual([[undefined, "bytes=100000-"], ["model"], true]);
  expect(progress.at(-1)).toEqual({ step: "download", done: 300_000, total: 300_000 });
});

test("a server that knows no ranges, and several downloads at once, still give the whole file", async () => {
  const { fetchIt, path, files, isWhole } = await downloading((_, response) => response.end(content));
  writeFileSync(`${path}.partial`, content.subarray(0, 1000));
  await Promise.all([fetchIt(), fetchIt(), fetchIt()]);
  expect([files(), isWhole()]).toEqual([["model"], true]);
});

test("a file that is not the published one is thrown away", async () => {
  const { fetchIt, files } = await downloading((_, response) => response.end(randomBytes(content.length)));
  await expect(fetchIt()).rejects.toThrow(/not the file that was published/);
  expect(files()).toEqual([]);
});

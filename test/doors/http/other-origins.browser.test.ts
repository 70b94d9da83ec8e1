import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../dashboard/chromium.mjs";
import { serve, sqliteStore } from "../../support/server.js";
import { mockServer } from "../client/go-between.js";

test("in a real browser, only a page of an allowed origin can read or write", async () => {
  const site = () => mockServer((_, response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>"));
  const [stranger, friend] = [await site(), await site()];
  const { url, owner, get } = await serve(sqliteStore(), { allowOrigins: [friend] });
  await owner.write({ key: "k", value: "private" });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const attempt = async (url) => {
    const body = JSON.stringify({ agent_id: "page", key: location.port, value: 1 });
    await fetch(`${url}/write`, { method: "POST", mode: "no-cors", body }).catch(() => {});
    await new Promise((onerror) => Object.assign(new Image(), { onerror, src: `${url}/read/page/k` }));
    const read = fetch(`${url}/v1/read`, {
      method: "POST",
      headers: { "memory-sync-agent": "page" },
      body: '{"key":"k"}',
    });
    return read.then(
      async (reply) => (await reply.json()).value,
      () => "refused",
    );
  };

  await page.goto(stranger);
  expect(await page.evaluate(attempt, url)).toBe("refused");
  expect((await get("/metrics")).text).not.toMatch(/operation="(read|write)"/);
  await page.goto(friend);
  expect(await page.evaluate(attempt, url)).toBe("private");
  expect((await owner.keys({ by: "page" })).keys.map(({ key }) => key)).toEqual([new URL(friend).port]);
});

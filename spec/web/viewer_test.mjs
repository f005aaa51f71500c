// The page of `moonstow view`. MOONSTOW_BUILD is a build for Lua 5.4.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { openPage, test } from "./browser.mjs";

const build = resolve(process.env.MOONSTOW_BUILD);
const folder = mkdtempSync(join(tmpdir(), "moonstow-"));
after(() => rmSync(folder, { recursive: true }));

async function view(t, ...files) {
  execFileSync(join(build, "bin/moonstow"), ["view", ...files, "--out", "page.html"], { cwd: folder });
  const page = await openPage(t, folder, "page.html");
  await page.waitForSelector("#tree li li");
  return page;
}

async function search(page, words) {
  await page.keyboard.press("/");
  await page.keyboard.type(words);
  await page.keyboard.press("Enter");
  return page.textContent("#path");
}

test("the viewer searches the demo's save, and finds its texture", async (t) => {
  const env = { ...process.env, LUA_CPATH: `${build}/?.so` };
  execFileSync("lua5.4", ["examples/demo/main.lua", folder], { env });
  const page = await view(t, "demo.save");
  assert.equal(await search(page, "fieldofview"), "$.objects.camera.Camera.fieldOfView");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.textContent("#path"), "$.objects.camera.Camera");
  await page.click("#textures button");
  assert.equal(await page.textContent("#path"), "$.objects.wagon.Texture2D.data");
  await page.waitForFunction(() => document.querySelector("#tree img").naturalWidth > 0);
  assert.equal(await page.evaluate(() => performance.getEntriesByType("resource").length), 0);
});

test("the viewer leads from the level editor's overrides to their template", async (t) => {
  const env = { ...process.env, LUA_CPATH: `${build}/?.so` };
  execFileSync("lua5.4", ["examples/undo/main.lua", folder, join(build, "bin/moonstow")], { env });
  const page = await view(t, "ours.save", "base.save");
  await search(page, "target");
  await page.click('#results button[title="$.objects.lamp.Spotlight.target"]');
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#path"), "$.objects.barrel");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#path"), '$["$prefabs"].crate.components');
});

test("the viewer keeps HTML as text, follows a reference and lists changes", async (t) => {
  const html = "</script><!--<h3>{{data}}</h3><img src=x onerror=document.title=1>";
  const write = (name, id, gold) => {
    const items = Array.from({ length: 500 }, (_, i) => (i === 450 ? { $id: id, gold, [html]: html } : i));
    const text = JSON.stringify({ items, owner: { $ref: id }, seed: "SEED" });
    writeFileSync(join(folder, name), text.replace('"SEED"', "9007199254740993"));
  };
  write("old.json", 1, 10);
  write("new.json", 2, 25);
  const page = await view(t, "new.json", "old.json");
  assert.equal(await search(page, "owner"), "$.owner");
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#path"), "$.items[451]");
  const shown = await page.textContent("#tree");
  assert.ok(shown.includes(html + JSON.stringify(html)) && shown.includes("9007199254740993"));
  await page.keyboard.press("Backspace");
  assert.equal(await page.textContent("#path"), "$.owner");
  assert.deepEqual(await page.locator("#changes button").allTextContents(), ["$.items[451].gold10 → 25"]);
  await search(page, "<h3>");
  assert.equal(await page.locator("h3, img").count(), 0);
  assert.equal(await page.title(), "new.json");
});

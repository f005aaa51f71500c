// The library and the example in a real browser. tools/test-web builds the pages and runs this.
import assert from "node:assert/strict";
import { mkdir, readFile, readdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { openPage, test } from "./browser.mjs";

const HOSTS = "build/web-lua5.4/pages";
const QUOTA = 1 << 20;

const PRELUDE = `
  saves = require("moonstow").new():slots()
  TOO_MUCH = require("moonstow")._require("moonstow.native").random_bytes(${2 * QUOTA})
  function show(ok, message, details)
    print(ok or details.code .. ": " .. message)
  end`;

async function openHost(test, name, options) {
  const page = await openPage(test, HOSTS, `host.html?${name}`, options);
  const lua = (code) => page.evaluate((code) => lua(code), code);
  await lua(PRELUDE);
  return {
    page,
    lua,
    async reload() {
      await page.reload();
      await lua(PRELUDE);
    },
    // As a game does it: each frame asks whether the job is done.
    async inBackground(slot, value) {
      await lua(`job = assert(saves:save_async("${slot}", ${value}))`);
      while ((await lua("print(job:done())")) !== "true");
      return lua("show(job:wait())");
    },
  };
}

test("slots, backups and deletions outlast the page", async (t) => {
  const host = await openHost(t, "plain");
  await host.lua(`assert(saves:save("a", 1) and saves:save("a", 2) and saves:save("b", 1))`);
  await host.lua(`assert(saves:save("b", 2) and saves:delete("b") and not saves:load("b"))`);
  assert.equal(await host.inBackground("ゲーム", 3), "true");
  await host.reload();
  assert.equal(await host.lua(`print(table.unpack(saves:list()))`), "a\tゲーム");
  assert.equal(await host.lua(`print((saves:load("a")), (saves:load("ゲーム")))`), "2\t3");
  assert.equal(await host.lua(`print(saves:restore("a") and (saves:load("a")))`), "1");
});

test("a job is not done before the browser has answered", async (t) => {
  const host = await openHost(t, "plain");
  assert.equal(await host.lua(`print(saves:save_async("a", 1):done())`), "false");
});

test("a full storage fails a job with IoError, and leaves the old save", async (t) => {
  const host = await openHost(t, "plain", { quota: QUOTA });
  assert.equal(await host.inBackground("a", 1), "true");
  assert.match(await host.inBackground("a", "TOO_MUCH"), /^IoError: .*a\.save: .* is full$/);
  assert.equal(await host.lua(`show(saves:load("a"))`), "1");
  await host.reload();
  assert.equal(await host.lua(`show(saves:load("a"))`), "1");
  assert.equal(await host.inBackground("a", 2), "true");
});

test("a loss that `save` could not wait for fails the next save, but no delete", async (t) => {
  const host = await openHost(t, "plain", { quota: QUOTA });
  assert.equal(await host.inBackground("old", 1), "true");
  await host.lua(`assert(saves:save("a", TOO_MUCH))`);
  while ((await host.lua(`print(#saves:list())`)) !== "1");
  assert.equal(await host.lua(`show(saves:delete("old"))`), "true");
  assert.match(await host.lua(`show(saves:save("b", 1))`), /^IoError: an earlier .*a\.save/);
  assert.equal(await host.inBackground("b", 2), "true");
});

test("with Asyncify, `save` and `wait` give the browser's own answer", async (t) => {
  const host = await openHost(t, "asyncify", { quota: QUOTA });
  assert.equal(await host.lua(`show(saves:save("a", 1))`), "true");
  assert.match(await host.lua(`show(saves:save("a", TOO_MUCH))`), /^IoError: .* is full$/);
  assert.match(await host.lua(`show(saves:save_async("a", TOO_MUCH):wait())`), /^IoError/);
  await host.reload();
  assert.equal(await host.lua(`show(saves:load("a"))`), "1");
});

test("a page that may not use IndexedDB starts, and cannot save", async (t) => {
  const before = `indexedDB.open = () => { throw new DOMException("denied", "SecurityError"); }`;
  const host = await openHost(t, "plain", { before });
  assert.match(await host.lua(`show(saves:save("a", 1))`), /^IoError: .*denied/);
  assert.match(await host.inBackground("a", 1), /^IoError: .*denied/);
  assert.match(await host.lua(`show(saves:load("a"))`), /^FileNotFound/);
});

const exchange = process.env.MOONSTOW_EXCHANGE;
test("saves move to and from the folder MOONSTOW_EXCHANGE", async (t) => {
  const host = await openHost(t, "plain");
  const theirs = (await readdir(exchange, { recursive: true })).filter((p) => p.endsWith(".save"));
  assert.ok(theirs.length > 0);
  for (const path of theirs) {
    const file = [`/exchange/${path}`, await readFile(`${exchange}/${path}`, "base64")];
    await host.page.evaluate(async ([path, text]) => {
      const { FS } = await started;
      FS.mkdirTree(path.replace(/\/[^/]*$/, ""));
      FS.writeFile(path, Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)));
    }, file);
  }
  t.diagnostic(await host.lua(`loadfile("exchange.lua")("/exchange", "web")`));
  for (const path of theirs.map((path) => path.replace(/^[^/]*/, "web"))) {
    const read = async (path) => Array.from((await started).FS.readFile(path));
    await mkdir(dirname(`${exchange}/${path}`), { recursive: true });
    await writeFile(`${exchange}/${path}`, Buffer.from(await host.page.evaluate(read, `/exchange/${path}`)));
  }
}, { skip: !exchange });

const SPECS = /^(slots\/(?!links|process)|scenes\/|converters\/|fields\/|objects\/|transfer\/|lib\/json).*_spec\.lua$/;

test("the specs of slots, scenes, converters, fields, values and JSON pass", async (t) => {
  const specs = (await readdir("spec", { recursive: true })).filter((path) => SPECS.test(path));
  const host = await openHost(t, "plain");
  const output = await host.lua(`
    package.path = "spec/support/bare/?.lua;lua/?.lua;lua/?/init.lua;./?.lua"
    arg = { [0] = "busted", "--output=plainTerminal", "--helper=spec/web/setup.lua",
      ${specs.map((path) => `"spec/${path}"`)} }
    os.exit = function(status) assert(status == 0 or status == true, "busted failed") end
    require "busted.runner" { standalone = false }`);
  t.diagnostic(output.match(/^[1-9]\d* successes \/ 0 failures \/ 0 errors.*/m)[0]);
});

async function openExample(test, options) {
  const page = await openPage(test, "build/web-example", "index.html", options);
  const shows = (id, text) => page.locator(id, { hasText: text }).waitFor();
  await shows("#status", "There is no save yet.");
  return { page, shows };
}

test("the example saves, is reloaded, and has its state back", async (t) => {
  const { page, shows } = await openExample(t);
  for (const key of ["Right", "Right", "Down"]) await page.keyboard.press(`Arrow${key}`);
  await page.click("#save");
  await shows("#status", /^Saved\.$/);
  await page.reload();
  await shows("#status", "Loaded.");
  await shows("#stored", '"x":3,"y":2,"gems":1');
});

test("the example's converter can be edited while it runs", async (t) => {
  const { page, shows } = await openExample(t);
  const edited = (await page.inputValue("#converter")).replace("-- {", "{");
  await page.fill("#converter", edited);
  await shows("#stored", '"steps":0');
  await page.fill("#converter", edited.replace('"int"', '"itn"'));
  await shows("#error", "miner.lua:6");
  await shows("#stored", '"steps":0');
});

test("the example says when the storage is full", async (t) => {
  const { page, shows } = await openExample(t, { quota: 1 });
  await page.click("#save");
  await shows("#status", /^Not saved: .* is full$/);
});

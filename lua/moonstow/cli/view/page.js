// The page. Text from the save reaches it only through `element`, as text nodes.

const PAGE = 200; // rows that are shown at a time
const BARS = 10;
const byId = (id) => document.getElementById(id);
const tree = byId("tree");
const facts = JSON.parse(byId("facts").textContent);
const save = survey(parse(byId("data").textContent));
const trail = []; // the routes that references were followed from
let selected;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, text) => element("span", { className }, text);
const picture = (png) => element("img", { src: "data:image/png;base64," + png, alt: "texture", loading: "lazy" });

function bytes(size) {
  return size < 1e3 ? `${size} B` : size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

function brief(value, room = 80) {
  if (isPng(value)) return `PNG, ${bytes(value.length)}`;
  if (typeof value === "string") return JSON.stringify(value.slice(0, room)) + (value.length > room ? "…" : "");
  if (!isTable(value)) return String(value);
  const keys = keysOf(value);
  const isList = Array.isArray(value);
  const isFlat = keys.length <= 4 && !keys.some((key) => isTable(value[key]));
  const members = isFlat && keys.map((key) => (isList ? "" : key + ": ") + brief(value[key], 24));
  const inside = isFlat ? members.join(", ") : `${keys.length} ${isList ? "item" : "member"}${keys.length > 1 ? "s" : ""}`;
  return isList ? `[${inside}]` : `{${inside}}`;
}

function itemOf(value, route) {
  const target = targetOf(save, value, route);
  const shown = target ? span("link", "→ " + pathOf(target)) : span(typeof value, brief(value, 2000));
  const row = element("div", {}, span("key", route.length ? labelOf(route.at(-1)) : "$"), shown);
  if (target && typeof value === "string") shown.before(span("string", brief(value)));
  if (isPng(value)) row.append(picture(value));
  const item = element("li", { role: "treeitem", tabIndex: -1, route, stored: value, target }, row);
  if (isTable(value) && !target && keysOf(value).length) item.ariaExpanded = "false";
  return item;
}

// Shows the page of members that has the one at `position`, between links to the other pages.
function expand(item, position = 0) {
  const keys = keysOf(item.stored);
  const first = position - (position % PAGE);
  const rows = keys.slice(first, first + PAGE).map((key) => itemOf(item.stored[key], [...item.route, key]));
  const pager = (text, to) => {
    const row = element("div", {}, span("link", text));
    return element("li", { role: "treeitem", tabIndex: -1, route: item.route, target: [...item.route, keys[to]] }, row);
  };
  if (first) rows.unshift(pager(`${first} before`, first - 1));
  if (first + PAGE < keys.length) rows.push(pager(`${keys.length - first - PAGE} more`, first + PAGE));
  collapse(item);
  item.append(element("ul", { role: "group" }, ...rows));
  item.ariaExpanded = "true";
}

function collapse(item) {
  item.children[1]?.remove();
  item.ariaExpanded = "false";
}

function select(item) {
  if (!item) return;
  if (selected) Object.assign(selected, { ariaSelected: null, tabIndex: -1 });
  selected = Object.assign(item, { ariaSelected: "true", tabIndex: 0 });
  item.focus({ preventScroll: true });
  item.firstChild.scrollIntoView({ block: "nearest" });
  byId("path").textContent = pathOf(item.route);
  showSpace(item.ariaExpanded ? item.route : item.route.slice(0, -1));
}

// Opens the tree as far along the route as the data goes.
function reveal(route) {
  let item = tree.firstChild;
  for (const key of route) {
    if (!item.ariaExpanded || memberOf(item.stored, key) === undefined) break;
    const child = () => [...(item.children[1]?.children ?? [])].find((row) => "stored" in row && row.route.at(-1) === key);
    if (!child()) expand(item, keysOf(item.stored).indexOf(key));
    item = child();
  }
  if (item.ariaExpanded === "false") expand(item);
  select(item);
}

function activate(item) {
  if (item.target) {
    trail.push(item.route);
    reveal(item.target);
  } else if (item.ariaExpanded) {
    (item.ariaExpanded === "true" ? collapse : expand)(item);
  }
}

const linkTo = (route, ...children) => element("button", { onclick: () => reveal(route), title: pathOf(route) }, ...children);

// Fills a section of the side, a page at a time.
function list(id, heading, entries, rowOf) {
  const [title, body] = byId(id).children;
  function addPage(first) {
    const rows = entries.slice(first, first + PAGE).map(rowOf);
    body.append(...rows);
    const left = entries.length - first - PAGE;
    const more = element("button", { className: "link" }, `${left} more`);
    more.onclick = () => (more.remove(), addPage(first + PAGE).focus());
    if (left > 0) body.append(more);
    return rows[0];
  }
  byId(id).hidden = false;
  title.textContent = heading;
  body.replaceChildren();
  addPage(0);
}

let charted;
function showSpace(route) {
  const table = valueAt(save.root, route);
  if (!isTable(table) || table === charted) return;
  charted = table;
  const total = sizeOf(table);
  const parts = keysOf(table).map((key) => ({ key, size: sizeOf(table[key]) }));
  const largest = parts.sort((a, b) => b.size - a.size).slice(0, BARS);
  list("space", `Space in ${pathOf(route)}: ${bytes(total)}`, largest, ({ key, size }) => {
    const share = `${((100 * size) / total).toFixed(1)}%`;
    const bar = linkTo([...route, key], span("key", labelOf(key)), span("note", `${bytes(size)}, ${share}`));
    bar.style.setProperty("--share", share);
    return bar;
  });
}

function search() {
  const MOST = 5000;
  const words = byId("search").value;
  const wanted = new RegExp(words.replace(/[^\w\s]/gu, (sign) => (sign < "\x80" ? "\\" + sign : sign)), "i");
  const hits = [];
  let count = 0;
  byId("results").hidden = true;
  if (!words) return;
  walk(save.root, (value, route) => {
    const key = route.at(-1);
    const matches = (typeof key === "string" && wanted.test(key)) || (!isTable(value) && !isPng(value) && wanted.test(value));
    if (matches && count++ < MOST) hits.push({ route: [...route], value });
  });
  const heading = `Matches: ${count}` + (count > MOST ? `, of which the first ${MOST} are listed` : "");
  list("results", heading, hits, ({ route, value }) => linkTo(route, span("key", pathOf(route)), span(typeof value, brief(value))));
}

function showChanges() {
  const changes = changesBetween(survey(parse(byId("old").textContent)), save);
  list("changes", `Changes since ${facts.old}: ${changes.length}`, changes, ({ route, old, now }) => {
    const what =
      old === undefined ? span("added", "+ " + brief(now))
      : now === undefined ? span("removed", "− " + brief(old))
      : span("changed", `${brief(old)} → ${brief(now)}`);
    return linkTo(route, span("key", pathOf(route)), what);
  });
}

function showTextures() {
  const rows = save.pictures.map((route) => linkTo(route, picture(valueAt(save.root, route)), span("key", pathOf(route))));
  for (const route of survey(facts.meta).pictures) {
    rows.push(element("button", { disabled: true }, picture(valueAt(facts.meta, route)), span("key", "meta" + pathOf(route).slice(1))));
  }
  if (rows.length) list("textures", `Textures: ${rows.length}`, rows, (row) => row);
}

tree.onclick = (event) => {
  const item = event.target.closest("li");
  select(item);
  if (item && (!item.target || event.target.className === "link")) activate(item);
};

tree.onkeydown = (event) => {
  const rows = [...tree.querySelectorAll("li")];
  const move = (by) => select(rows[rows.indexOf(selected) + by]);
  const action = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    ArrowRight: () => (selected.ariaExpanded === "false" ? expand(selected) : selected.ariaExpanded && move(1)),
    ArrowLeft: () => (selected.ariaExpanded === "true" ? collapse(selected) : select(selected.parentNode.closest("li"))),
    Home: () => select(rows[0]),
    End: () => select(rows.at(-1)),
    Enter: () => activate(selected),
    Backspace: () => trail.length && reveal(trail.pop()),
  }[event.key];
  if (!action || event.altKey) return;
  event.preventDefault();
  action();
};

let typing;
byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
};
byId("search").onkeydown = (event) => {
  if (event.key === "Escape") select(selected);
  if (event.key !== "Enter") return;
  clearTimeout(typing);
  search();
  byId("results").querySelector("button")?.click();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").select();
  byId("search").focus();
};

document.title = byId("title").textContent = facts.file;
const labels = ["type", "version", "format"].filter((name) => name in facts).map((name) => `${name} ${facts[name]}`);
const meta = facts.meta && "meta " + brief(facts.meta);
byId("summary").append([bytes(facts.bytes), ...labels, meta].filter(Boolean).join(" · "), " ", span("removed", facts.damage ?? ""));
tree.append(itemOf(save.root, []));
reveal([]);
showTextures();
if (facts.old) showChanges();

// Questions about stored data. A route is the list of keys that leads to a value.

const isTable = (value) => typeof value === "object" && value !== null;
const isPng = (value) => typeof value === "string" && value.startsWith("iVBORw0KGg");
const keysOf = (table) => (Array.isArray(table) ? [...table.keys()] : Object.keys(table));
const memberOf = (table, key) => (isTable(table) && Object.hasOwn(table, key) ? table[key] : undefined);
const valueAt = (root, route) => route.reduce(memberOf, root);
const idOf = (table) => (Array.isArray(table) ? table[0]?.$list : table.$id);

// A reviver is slow, so only a text with an integer that a double cannot hold gets one.
function parse(text) {
  if (!/[:,[]\s*-?\d{16,}[\s,\]}]/.test(text)) return JSON.parse(text);
  const exact = (key, value, context) => (/^-?\d{16,}$/.test(context?.source) ? BigInt(context.source) : value);
  return JSON.parse(text, exact);
}

// Lists count from 1, as in the library's messages.
const labelOf = (key) => (typeof key === "number" ? key + 1 : key);

function pathOf(route) {
  const isName = (key) => typeof key === "string" && /^[\w#]+$/.test(key);
  return "$" + route.map((key) => (isName(key) ? "." + key : `[${JSON.stringify(labelOf(key))}]`)).join("");
}

// `visit` must copy the route to keep it.
function walk(value, visit, route = []) {
  visit(value, route);
  if (!isTable(value)) return;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    route.push(key);
    walk(value[key], visit, route);
    route.pop();
  }
}

// The routes of the shared tables by id, of the scenes by number, and of the pictures.
function survey(root) {
  const found = { root, shared: new Map(), scenes: new Map(), pictures: [] };
  walk(root, (value, route) => {
    if (isPng(value)) found.pictures.push([...route]);
    if (!isTable(value)) return;
    if (idOf(value)) found.shared.set(idOf(value), [...route]);
    if (isTable(value.objects) && isTable(value.modules)) found.scenes.set(value.number ?? 1, [...route]);
  });
  return found;
}

// The route that a reference or a prefab's name leads to, if any. A `ref` field holds just its object's id.
function targetOf(save, value, route) {
  if (value?.$ref) return save.shared.get(value.$ref);
  const key = route.at(-1);
  const templateOf = (scene, name) => [...scene, "$prefabs", String(name).replace(/^\$/, "$$$$"), "components"];
  const exists = (target) => valueAt(save.root, target) !== undefined;
  if (key === "$prefab") return [templateOf(route.slice(0, -3), value)].find(exists);
  const id = typeof value === "string" && !String(key).startsWith("$") ? value : value?.$object;
  const scene = typeof id === "string" && save.scenes.get(value.$scene ?? 1);
  if (!scene) return undefined;
  // An object has no entry for a component that is as its template's.
  const object = id.startsWith("$$prefab:") ? templateOf(scene, id.slice(9)) : [...scene, "objects", id];
  return [...(value.$component ? [[...object, value.$component]] : []), object].find(exists);
}

// About the bytes of compact JSON: a character counts as one.
const largeSizes = new WeakMap();
function sizeOf(value) {
  if (!isTable(value)) return typeof value === "string" ? value.length + 2 : String(value).length;
  if (largeSizes.has(value)) return largeSizes.get(value);
  let size = 1;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item) + 1;
  else for (const key in value) size += key.length + 4 + sizeOf(value[key]);
  if (size > 4096) largeSizes.set(value, size);
  return Math.max(size, 2);
}

// Compares through references, so that neither a new id nor a new home counts as a change.
function changesBetween(older, newer) {
  const changes = [];
  const compared = new Map();
  const queue = [[older.root, newer.root, []]];
  const resolve = (save, value) => (value?.$ref && valueAt(save.root, save.shared.get(value.$ref) ?? ["$ref"])) || value;
  function compare(old, now, route) {
    if (old?.$ref || now?.$ref) {
      const [from, to] = [resolve(older, old), resolve(newer, now)];
      if (!isTable(from) || !isTable(to) || from.$ref || to.$ref) {
        if (old?.$ref !== now?.$ref) changes.push({ route: [...route], old, now });
      } else if (!compared.get(to)?.has(from)) {
        compared.set(to, (compared.get(to) ?? new Set()).add(from));
        queue.push([from, to, now.$ref ? newer.shared.get(now.$ref) : [...route]]);
      }
    } else if (!isTable(old) || !isTable(now) || Array.isArray(old) !== Array.isArray(now)) {
      if (!Object.is(old, now)) changes.push({ route: [...route], old, now });
    } else {
      compareMembers(old, now, route);
    }
  }
  function compareMembers(old, now, route) {
    const isList = Array.isArray(now);
    const [oldHead, head] = [old, now].map((table) => (isList && idOf(table) ? 1 : 0));
    const keys = isList ? Array(Math.max(old.length - oldHead + head, now.length)).keys() : Object.keys({ ...now, ...old });
    for (const key of keys) {
      const comesWithId = key === "$id" || (head && key === 0) || (key === "$type" && !old.$id !== !now.$id);
      if (comesWithId) continue;
      route.push(key);
      compare(memberOf(old, isList ? key - head + oldHead : key), memberOf(now, key), route);
      route.pop();
    }
  }
  for (const [old, now, route] of queue) compare(old, now, route);
  return [...new Map(changes.map((change) => [pathOf(change.route), change])).values()];
}


// Elements, requests and keys. Text reaches the page only as text nodes.

/** `h("p.soft", {onclick}, "text", child)`; the properties are optional. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) Object.assign(element, rest.shift());
  element.append(...present(rest));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export function table(header, rows) {
  const row = (tag, cells) => h("tr", cells.map((cell) => h(tag, [cell])));
  return h("div.scroll", h("table", row("th", header), rows.map((cells) => row("td", cells))));
}

/** A button gives up the focus, so that the next key is a shortcut and not a second click. */
export function button(key, label, action) {
  const onclick = (event) => {
    event.currentTarget.blur();
    attempt(action);
  };
  return h("button", { type: "button", onclick }, key && h("kbd", key), label);
}

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the server does not answer; start it again and open your new link");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = (name, query = {}) => request(`${name}?${new URLSearchParams(query)}`);

/** Resolves once the server has the entry on disk. */
export const save = (name, body) =>
  request(name, { method: "POST", body: JSON.stringify(body) }).catch((error) => {
    throw new Error(`Not saved: ${error.message}`);
  });

const banner = document.getElementById("error");

export function report(error) {
  banner.textContent = error.message;
  banner.hidden = false;
}

let running = null;

/** Runs one action at a time and drops the rest: a key pressed while saving must not rate a case not yet seen. */
export function attempt(action) {
  if (running) return;
  banner.hidden = true;
  const result = action();
  if (!(result instanceof Promise)) return;
  document.body.ariaBusy = true;
  running = result.catch(report).finally(() => {
    running = null;
    document.body.ariaBusy = false;
  });
}

/** As `attempt`, but waits its turn. */
export async function enqueue(action) {
  while (running) await running;
  attempt(action);
}

let keys = {};

/** Replaces the screen and its shortcuts. */
export function show(children, shortcuts = {}) {
  fill(document.getElementById("view"), children);
  keys = shortcuts;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // AltGr, which types brackets on many layouts, also reports Ctrl and Alt.
  if (event.metaKey || event.ctrlKey !== event.altKey || event.isComposing) return;
  if (target.matches("input:not([type=range]), select")) {
    if (key === "Enter" || key === "Escape") target.blur();
    return;
  }
  if (target.matches("button, a, summary") && (key === "Enter" || key === " ")) return;
  const action = keys[key] ?? keys[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) attempt(action);
});

// Sorting, tooltips and choosers that act at once. The page is complete without them; names are only ever set as text.

const GAP = 14;
const MARGIN = 8;
const GROUPS = ".chart, tbody, .spread, ol, ul";
const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));

/**
 * What each element has to say: a line for each row, with a tab before its figure.
 * @type {Map<Element, string>}
 */
const tips = new Map();

/** @type {Element | undefined} */
let tipped;

/**
 * A command that the legend names gets its colour.
 * @param {string} line
 */
function tipRow(line) {
  const [label, figure] = line.split("\t");
  const entry = [...document.querySelectorAll("#spend .legend li")].find((it) => it.textContent === label);
  const name = document.createElement("span");
  name.append(entry?.querySelector(".swatch")?.cloneNode() ?? "", label);
  const row = document.createElement("p");
  row.append(name);
  if (figure) row.append(Object.assign(document.createElement("b"), { textContent: figure }));
  return row;
}

/**
 * Shows the tip of an element, or of the nearest around it that has one, beside a point.
 * @param {Element | null} element
 */
function showTip(element, x = 0, y = 0) {
  while (element && !tips.has(element)) element = element.parentElement;
  if (element !== tipped) {
    tipped?.classList.remove("tipped");
    tipped = element ?? undefined;
    tipped?.classList.add("tipped");
    tip.hidden = !tipped;
    tip.replaceChildren(...((tipped && tips.get(tipped)?.split("\n").map(tipRow)) ?? []));
  }
  const { clientWidth, clientHeight } = document.documentElement;
  const left = x + GAP + tip.offsetWidth < clientWidth ? x + GAP : x - GAP - tip.offsetWidth;
  const above = y - GAP - tip.offsetHeight;
  tip.style.left = `${Math.max(MARGIN, left)}px`;
  tip.style.top = `${above > MARGIN ? above : Math.max(MARGIN, Math.min(y + GAP, clientHeight - tip.offsetHeight))}px`;
}

function showFocusedTip() {
  const focused = document.querySelector(":focus-visible");
  const box = focused?.getBoundingClientRect();
  showTip(focused, box?.right, box?.top);
}

/**
 * What has a tip in a chart or list, in its present order.
 * @param {Element} group
 */
function itemsIn(group) {
  const all = /** @type {(HTMLElement | SVGElement)[]} */ ([...group.querySelectorAll(":scope > *, td")]);
  // A name that is a link takes the focus itself, and shows the tip of what holds it.
  return all.filter((item) => tips.has(item) && !item.querySelector("a"));
}

/**
 * Makes a chart or list one stop for Tab, within which the arrow keys move.
 * @param {Element} group
 */
function resetTabStop(group) {
  itemsIn(group).forEach((item, index) => (item.tabIndex = index === 0 ? 0 : -1));
}

/**
 * @param {Element} group
 * @param {KeyboardEvent} event
 */
function moveWithin(group, event) {
  const items = itemsIn(group);
  const at = items.findIndex((item) => item === event.target);
  /** @type {Record<string, number>} */
  const moves = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: items.length - 1 };
  const next = at >= 0 && !event.altKey && !event.metaKey && items[moves[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

/**
 * Names sort upwards first and figures downwards. What is unknown stays last either way.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 */
function sortBy(table, header) {
  const column = header.cellIndex;
  const isText = header.classList.contains("text");
  const isAscending = header.ariaSort ? header.ariaSort === "descending" : isText;
  const sign = isAscending ? 1 : -1;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.ariaSort = isAscending ? "ascending" : "descending";
  const names = new Intl.Collator("en", { numeric: true, ignorePunctuation: true });
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    const [x, y] = [a.dataset.sort, b.dataset.sort];
    if (isText && !x) return sign * names.compare(a.textContent ?? "", b.textContent ?? "");
    return x && y ? sign * (Number(x) - Number(y)) : Number(!x) - Number(!y);
  });
  table.tBodies[0].append(...rows);
  resetTabStop(table.tBodies[0]);
}

// The browser's own tips serve a reader without script, but neither a finger nor a keyboard.
for (const element of document.querySelectorAll("main [title]")) {
  tips.set(element, element.getAttribute("title") ?? "");
  element.removeAttribute("title");
}
for (const title of document.querySelectorAll(".bar > title")) {
  const bar = /** @type {Element} */ (title.parentElement);
  tips.set(bar, title.textContent ?? "");
  bar.ariaLabel = title.textContent;
  title.remove();
}
for (const group of document.querySelectorAll(GROUPS)) resetTabStop(group);

for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
  document.addEventListener(type, ({ clientX, clientY }) => {
    showTip(document.elementFromPoint(clientX, clientY), clientX, clientY);
  });
}
document.documentElement.addEventListener("mouseleave", () => showTip(null));
document.addEventListener("focusin", () => document.querySelector(":focus-visible") && showFocusedTip());
document.addEventListener("scroll", showFocusedTip, true);
document.addEventListener("keydown", (event) => {
  const group = document.activeElement?.closest(GROUPS);
  if (event.key === "Escape") showTip(null);
  else if (group) moveWithin(group, event);
});

for (const table of document.querySelectorAll("table")) {
  for (const header of table.rows[0].cells) {
    if (header.querySelector("button")) header.addEventListener("click", () => sortBy(table, header));
  }
}

// Arrow keys change a closed chooser at each step, so a keyboard waits for Enter or the button.
let isTyping = false;
document.addEventListener("keydown", () => (isTyping = true));
document.addEventListener("pointerdown", () => (isTyping = false));
for (const form of document.forms) {
  form.addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && !isTyping && form.requestSubmit());
  form.addEventListener("formdata", ({ formData }) => {
    for (const name of new Set(formData.keys())) if (!formData.get(name)) formData.delete(name);
  });
  // After Back, the choosers must show the page's filters and not those that led away from it.
  window.addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

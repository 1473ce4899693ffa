"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// Numbers sort largest first on the first click; cells without a number always go last.
function sortBy(header) {
  const numeric = header.classList.contains("number");
  const previous = header.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : !numeric;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const body = header.closest("table").tBodies[0];
  const entries = Array.from(body.rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, text: cell.textContent, value: parseFloat(cell.dataset.value) };
  });
  const sign = ascending ? 1 : -1;
  entries.sort((a, b) =>
    numeric
      ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) || 0
      : sign * collator.compare(a.text, b.text),
  );
  for (const { row } of entries) body.append(row);
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let node = target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  return target;
}

// The browser follows a link itself, so that it remembers where Back leads.
document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  const link = event.target.closest("a[href^='#']");
  if (header) sortBy(header);
  else if (link) unfold(link.hash);
});
addEventListener("hashchange", () => unfold(location.hash));
if (location.hash) unfold(location.hash)?.scrollIntoView();

// A page that was mailed has left its folder, so it names the other files and does not link to them.
if (decodeURIComponent(location.pathname.split("/").at(-2)) !== document.body.dataset.folder) {
  for (const files of document.querySelectorAll(".files")) files.remove();
  for (const link of document.querySelectorAll("a:not([href^='#'])")) {
    const path = `${document.body.dataset.folder}/${link.getAttribute("href")}`;
    link.replaceWith(Object.assign(document.createElement("span"), { textContent: link.textContent, title: path }));
  }
}

// A row stays if it holds every word.
for (const table of document.querySelectorAll(".table")) {
  const rows = Array.from(table.querySelectorAll("tbody tr"));
  if (rows.length < 8) continue;
  const filter = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: `Filter ${rows.length} rows`,
    ariaLabel: "Filter the table's rows",
  });
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.before(filter);
}

// On a wide screen a table is squeezed until it fits. On a phone it scrolls instead.
const widths = new WeakMap();
function fit(table) {
  if (widths.get(table) === table.clientWidth) return;
  widths.set(table, table.clientWidth);
  table.classList.remove("tight", "tighter");
  for (const step of innerWidth > 900 ? ["tight", "tighter"] : []) {
    if (table.scrollWidth > table.clientWidth) table.classList.add(step);
  }
}
const resized = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach((each) => fit(each.target))));
for (const table of document.querySelectorAll(".table")) {
  fit(table);
  resized.observe(table);
}

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = Array.from(document.querySelectorAll("details:not([open])"));
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});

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

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let node = target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  target?.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  const link = event.target.closest("a[href^='#']");
  if (header) sortBy(header);
  else if (link) reveal(link.hash);
});
if (location.hash) reveal(location.hash);

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = Array.from(document.querySelectorAll("details:not([open])"));
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});

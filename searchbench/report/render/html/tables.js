// Sorting a table by any column. Unknown figures go last in both directions.

const collator = new Intl.Collator("en", { numeric: true });

/** Returns a function that sorts as `sorted` is told: by a heading, with "-" before it if descending. */
function makeSortable(table, sorted = () => {}) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const lines = [...body.rows];
  const sort = (by = "#") => {
    const column = headings.findIndex((heading) => heading.textContent === by.replace(/^-/, ""));
    if (column < 0) return;
    const sign = by.startsWith("-") ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...[...lines].sort((a, b) => compareCells(a.cells[column], b.cells[column], sign)));
  };
  for (const heading of headings) {
    const onclick = () => {
      const now = heading.getAttribute("aria-sort");
      const by = ((now ? now === "ascending" : heading.dataset.best === "high") ? "-" : "") + heading.textContent;
      sort(by);
      sorted(by);
    };
    heading.replaceChildren(element("button", { type: "button", onclick }, heading.textContent));
  }
  return sort;
}

function compareCells(a, b, sign) {
  if (!a.classList.contains("figure")) return sign * collator.compare(a.textContent, b.textContent);
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
  return sign * (x - y);
}

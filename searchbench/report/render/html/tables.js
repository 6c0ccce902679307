// Sorting a table by any column. Unknown figures go last in both directions.

const collator = new Intl.Collator("en", { numeric: true });

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const lines = [...body.rows];
  headings.forEach((heading, column) => {
    const sort = () => {
      const first = heading.dataset.best === "high" ? "descending" : "ascending";
      const order = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")] ?? first;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1;
      body.append(...[...lines].sort((a, b) => compareCells(a.cells[column], b.cells[column], sign)));
    };
    heading.replaceChildren(element("button", { type: "button", onclick: sort }, heading.textContent));
  });
}

function compareCells(a, b, sign) {
  if (!a.classList.contains("figure")) return sign * collator.compare(a.textContent, b.textContent);
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
  return sign * (x - y);
}

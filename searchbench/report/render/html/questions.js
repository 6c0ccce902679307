// A board's questions: a list to search and filter, each line of which opens to a comparison.

const AT_ONCE = 50;
const SHADES = 6;
const MARKS = { error: "error", leak: "leak", gold: "check the gold", label: "labelled" };

class Questions {
  constructor(board, listing, place) {
    this.board = board;
    this.listing = listing;
    this.hidden = new Set(listing.rows.length ? listing.controls : []);
    this.search = element("input", {
      type: "search",
      placeholder: "Search questions (press /)",
      ariaLabel: "Search questions",
      oninput: () => this.refresh(),
    });
    this.filters = this.makeFilters();
    const names = this.filters.map(([name], number) => [number, name]);
    this.filter = choice("Filter questions", names, () => this.refresh());
    const orders = [["", "In the dataset's order"], ["spread", "Widest gap first"], ["hardest", "Hardest first"]];
    this.order = choice("Order questions", orders, () => this.refresh());
    this.count = element("p.hint", { role: "status" });
    this.list = element("div.list");
    this.more = element("button.more", { type: "button", onclick: () => this.extendAndFocus() }, "Show more");
    const headings = listing.rows.map((row) => element("span", { title: row }, row));
    place.classList.toggle("many", listing.rows.length > 5);
    place.replaceChildren(
      element("div.choices", {}, this.search, this.filter, this.order),
      element("div.line.head", {}, this.count, element("div.strip", { ariaHidden: "true" }, headings)),
      this.list,
      this.more,
    );
    this.refresh();
  }

  /** The name and test of each filter that some question meets. */
  makeFilters() {
    const { questions, rows, scale } = this.listing;
    const categories = [...new Set(questions.map((q) => q.category).filter(Boolean))].sort();
    const filters = [
      ["Rows disagree", (q) => spread(q) > 0],
      ["Every row failed", (q) => best(q) === scale[0]],
      ["A case is in error", (q) => q.marks.includes("error")],
      ["An answer leaked", (q) => q.marks.includes("leak")],
      ["People labelled it", (q) => q.marks.includes("label")],
      ["The gold may be wrong", (q) => q.marks.includes("gold")],
      ...categories.map((name) => [`Category: ${name}`, (q) => q.category === name]),
      ...rows.map((row, n) => [`Lost by ${row}`, (q) => q.scores[n] !== null && q.scores[n] < best(q)]),
    ];
    return [["All questions", () => true], ...filters.filter(([, test]) => questions.some(test))];
  }

  refresh() {
    const { questions, metric } = this.listing;
    const words = this.search.value.toLowerCase().split(/\s+/);
    const [, test] = this.filters[this.filter.value];
    this.found = questions.filter((q) => {
      const about = `${q.id} ${q.text} ${q.category ?? ""}`.toLowerCase();
      return test(q) && words.every((word) => about.includes(word));
    });
    if (this.order.value === "spread") this.found.sort((a, b) => spread(b) - spread(a));
    if (this.order.value === "hardest") this.found.sort((a, b) => mean(a) - mean(b));
    const [some, all] = [this.found.length, questions.length].map((n) => n.toLocaleString("en"));
    this.count.textContent = `${some} of ${all} questions, with each row's ${metric}. Open one to compare the rows.`;
    this.list.replaceChildren();
    this.extend();
  }

  extend(least = 0) {
    const start = this.list.children.length;
    for (const question of this.found.slice(start, Math.max(start + AT_ONCE, least))) {
      this.list.append(this.line(question));
    }
    this.more.hidden = this.list.children.length === this.found.length;
  }

  extendAndFocus() {
    const start = this.list.children.length;
    this.extend();
    this.list.children[start].firstChild.focus();
  }

  /** Follow a link to a question, whatever the filters hide. */
  reveal(id) {
    this.search.value = this.order.value = "";
    this.filter.selectedIndex = 0;
    this.refresh();
    const number = this.found.findIndex((question) => question.id === id);
    if (number < 0) {
      this.count.textContent = `This board has no question ${visible(id)}.`;
      return this.search.focus();
    }
    if (number >= AT_ONCE) this.extend(number + 1);
    const line = this.list.children[number];
    line.open = true;
    line.firstChild.focus({ preventScroll: true });
    // Until the comparison is there, the page may be too short to bring the question to the top.
    line.filled = this.fill(line, this.found[number]).then(() => line.scrollIntoView());
  }

  line(question) {
    const { id, text, category, marks, scores } = question;
    const tags = [category, ...marks.map((mark) => MARKS[mark])].filter(Boolean);
    const about = element("span.about", {}, id, tags.flatMap((words) => [" ", tag(words)]));
    const strip = element("span.strip", {}, scores.map((score, n) => this.cell(score, this.listing.rows[n])));
    const line = element("details.question", {}, element("summary.line", {}, element("span.text", {}, text, about), strip));
    line.ontoggle = () => {
      if (line.open) line.filled ??= this.fill(line, question);
    };
    return line;
  }

  cell(score, row) {
    const [low, high] = this.listing.scale;
    if (score === null) return element("span.quiet", { title: `${row}: unknown` }, "-");
    const shade = Math.max(0, Math.min(Math.floor(((score - low) / (high - low)) * SHADES), SHADES - 1));
    const figure = score.toFixed(high - low > 1 ? 1 : 2);
    return element(`span.shade${shade}`, { title: `${row}: ${figure}` }, figure);
  }

  async fill(line, question) {
    const href = `#${this.board}/q/${encodeURIComponent(question.id)}`;
    const body = element("div.opened", {}, element("p.hint", {}, "Loading…"));
    line.append(body);
    try {
      const content = await load(`${this.board}.${question.file}`);
      const own = element("p.hint", {}, element("a", { href }, "Link to this question"));
      body.replaceChildren(...comparison(content, this.listing, this.hidden), own);
    } catch (error) {
      body.replaceChildren(failure(error));
    }
  }
}

function known(question) {
  return question.scores.filter((score) => score !== null);
}

function best(question) {
  return Math.max(...known(question));
}

function spread(question) {
  return known(question).length ? best(question) - Math.min(...known(question)) : 0;
}

function mean(question) {
  const scores = known(question);
  return scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : Number.MAX_VALUE;
}

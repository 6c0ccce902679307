// A board's questions: a list to search and filter, each line of which opens to a comparison.

const AT_ONCE = 50;
const SHADES = 6;
const MARKS = { error: "error", verdict: "no verdict", leak: "leak", gold: "check the gold", label: "labelled" };

class Questions {
  constructor(board, listing, place) {
    this.board = board;
    this.listing = listing;
    this.search = element("input", {
      type: "search",
      placeholder: "Search questions (press /)",
      ariaLabel: "Search questions",
      // All the keys of one search are one step in the history.
      oninput: () => this.changed(Boolean(currentView().find && this.search.value)),
    });
    this.filters = this.makeFilters();
    const menu = (label, options) => choice(label, options, () => this.changed());
    this.filter = menu("Filter questions", this.filters.map(([name], n) => [n ? name : "", name]));
    const rivals = listing.rows.map((row) => [row, `against ${row}`]);
    this.against = menu("Compare against", [["", "against the leader"], ...rivals]);
    const orders = [["", "In the dataset's order"], ["spread", "Widest gap first"], ["hardest", "Hardest first"]];
    this.order = menu("Order questions", orders);
    this.count = element("p.hint", { role: "status" });
    this.list = element("div.list");
    this.more = element("button.more", { type: "button", onclick: () => this.extendAndFocus() }, "Show more");
    const headings = listing.rows.map((row) => element("span", { title: row }, row));
    place.classList.toggle("many", listing.rows.length > 5);
    place.replaceChildren(
      element("div.choices", {}, this.search, this.filter, this.against, this.order),
      this.count,
      element("div.line.head", {}, element("span"), element("div.strip", { ariaHidden: "true" }, headings)),
      this.list,
      this.more,
    );
  }

  /** The name and test of each filter that some question meets, and the row whose losses it shows. */
  makeFilters() {
    const { questions, rows, scale } = this.listing;
    const categories = [...new Set(questions.map((q) => q.category).filter(Boolean))].sort();
    const filters = [
      ["Rows disagree", (q) => spread(q) > 0],
      ["No row scored", (q) => best(q) === scale[0]],
      ["A case or a search failed", (q) => q.marks.includes("error")],
      ["A judge gave no verdict", (q) => q.marks.includes("verdict")],
      ["An answer leaked", (q) => q.marks.includes("leak")],
      ["People labelled it", (q) => q.marks.includes("label")],
      ["The gold may be wrong", (q) => q.marks.includes("gold")],
      ...categories.map((name) => [`Category: ${name}`, (q) => q.category === name]),
      ...rows.map((row, n) => [`Lost by ${row}`, (q) => q.scores[n] !== null && q.scores[n] < best(q), row]),
    ];
    return [["All questions", () => true], ...filters.filter(([, test]) => questions.some(test))];
  }

  /** The row that `row` lost to: the chosen one, or the leader, or for the leader itself the next. */
  rival(row) {
    const { leader, rows } = this.listing;
    return [this.against.value, leader, ...rows].find((other) => other && other !== row);
  }

  changed(replace = false) {
    const [find, show, against, order] = [this.search, this.filter, this.against, this.order].map((each) => each.value);
    const { question } = currentView();
    record({ board: this.board, part: "questions", find, show, against, order }, replace);
    this.refresh();
    if (question !== null && !this.open(question)) record({ question: null }, true);
  }

  refresh() {
    const { questions, metric, rows } = this.listing;
    const words = this.search.value.toLowerCase().split(/\s+/);
    const [, meets, loser] = this.filters[this.filter.selectedIndex];
    const [ours, theirs] = [loser, this.rival(loser)].map((row) => rows.indexOf(row));
    const test = (q) => meets(q) && (!loser || (q.scores[theirs] !== null && q.scores[ours] < q.scores[theirs]));
    this.against.hidden = !loser;
    this.found = questions.filter((q) => {
      const about = `${q.id} ${q.text} ${q.category ?? ""}`.toLowerCase();
      return test(q) && words.every((word) => about.includes(word));
    });
    if (this.order.value === "spread") this.found.sort((a, b) => spread(b) - spread(a));
    if (this.order.value === "hardest") this.found.sort((a, b) => mean(a) - mean(b));
    const [some, all] = [this.found.length, questions.length].map((n) => n.toLocaleString("en"));
    const which = loser ? ` on which ${loser} scored below ${rows[theirs]}` : "";
    this.count.textContent = `${some} of ${all} questions${which}, with each row's ${metric}. Open one to compare the rows.`;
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

  /** Show what an address names, in at least so many lines. Returns the open question's line once it is filled. */
  async show({ find, show, against, order, question }, lines = 0) {
    this.search.value = find ?? "";
    for (const [menu, value] of [[this.filter, show], [this.against, against], [this.order, order]]) {
      menu.value = value ?? "";
      menu.selectedIndex = Math.max(menu.selectedIndex, 0);
    }
    this.refresh();
    if (lines > AT_ONCE) this.extend(lines);
    if (question === null) return null;
    const line = this.open(question);
    if (!line) this.count.textContent = `This list has no question ${visible(question)}.`;
    (line?.firstChild ?? this.search).focus({ preventScroll: true });
    await line?.filled;
    return line;
  }

  /** Open one question, as an address can name only one, and return its line if the filters show it. */
  open(id) {
    for (const other of this.list.querySelectorAll(".question[open]")) {
      other.open = false;
      other.lastChild.remove();
    }
    const number = this.found.findIndex((question) => question.id === id);
    if (number < 0) return null;
    if (number >= this.list.children.length) this.extend(number + 1);
    const line = this.list.children[number];
    line.open = true;
    line.filled = this.fill(line, this.found[number]);
    return line;
  }

  line(question) {
    const { id, text, category, marks, scores } = question;
    const tags = [category, ...marks.map((mark) => MARKS[mark])].filter(Boolean);
    const about = element("span.about", {}, id, tags.flatMap((words) => [" ", tag(words)]));
    const strip = element("span.strip", {}, scores.map((score, n) => this.cell(score, this.listing.rows[n])));
    const line = element("details.question", {}, element("summary.line", {}, element("span.text", {}, text, about), strip));
    line.firstChild.onclick = (event) => {
      event.preventDefault();
      const [wanted, { top }] = [line.open ? null : id, line.getBoundingClientRect()];
      record({ board: this.board, part: "questions", question: wanted });
      this.open(wanted);
      scrollBy(0, line.getBoundingClientRect().top - top); // a question above it may have closed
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
    const body = element("div.opened", {}, element("p.hint", {}, "Loading…"));
    line.append(body);
    try {
      const content = await load(`${this.board}.${question.file}`);
      body.replaceChildren(...comparison(content, this.listing));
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

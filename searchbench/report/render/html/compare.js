// One question, opened: a column for each row, and a line for each part of a case.

const PARTS = {
  Answer: (c) => [
    c.error && element("p.fault", {}, `Failed: ${c.error}`),
    c.answer && element("p.answer", {}, c.isCode ? element("code", {}, c.answer) : c.answer),
  ],
  Sources: (c) => [list("ol.sources", c.sources, source)],
  Hits: (c) => [list("ol.graded", c.hits, hit)],
  Missed: (c) => [list("ul", c.misses, ([name, cause]) => [name, " ", tag(cause.toLowerCase())])],
  Leaks: (c) => [list("ul", c.leaks, ([url, kind]) => [link(url), " ", tag(kind)])],
  Judges: (c) => [list("ul.spaced", c.verdicts, verdict)],
  Searches: (c) => (c.steps ?? []).map(step),
  Figures: (c) => [
    list("ul.quiet", [...c.metrics, ["Took", c.took]], (pair) => pair.join(" ")),
    element("code.quiet", {}, c.id),
  ],
};

function list(kind, items, show) {
  return items?.length ? element(kind, {}, items.map((item) => element("li", {}, show(item)))) : null;
}

function tag(words) {
  return element("span.tag", {}, words);
}

function source([url, title, remark]) {
  return [link(url, title || url.replace(/^https?:\/\//, "")), remark && [" ", element("b.fault", {}, remark)]];
}

function verdict({ judge, subject, about, label, reason, failed }) {
  return [
    element(failed ? "b.fault" : "b", {}, `${subject}: ${label}`),
    " ",
    tag(judge),
    about && element("p.quiet", {}, about),
    element("p", {}, reason),
    failed && retryAdvice(),
  ];
}

function retryAdvice() {
  const command = `pytest --run ${document.body.dataset.run} --retry-errors --execute --confirm-paid`;
  return element("p.quiet", {}, element("code", {}, command), " asks the judge again.");
}

/** An excerpt has one part, or three with the gold in the middle. */
function excerpt([before, gold, after]) {
  return [before, gold && element("mark", {}, gold), after];
}

function hit({ url, title, text, grade, remark, useful, verdicts = [] }) {
  const shade = grade == null ? "" : `.shade${[0, 2, 4, 5][Math.max(0, Math.min(3, Math.round(grade)))]}`;
  const said = ({ judge, label, reason, failed }) => [
    element(failed ? "p.fault" : "p.quiet", {}, element("b", {}, `${judge}: ${label}. `), reason),
    failed && retryAdvice(),
  ];
  const titled = title.some(Boolean);
  return [
    grade !== undefined && element(`span.grade${shade}`, { title: "Grade" }, String(grade ?? "–")),
    useful && element("span.grade.useful.shade5", {}, remark),
    link(url, titled ? excerpt(title) : url),
    !useful && remark && [" ", tag(remark)],
    titled && url && element("p.quiet.url", {}, url),
    element("p", {}, excerpt(text)),
    verdicts.map(said),
  ];
}

function step({ asked, got, failed, hits }) {
  const gold = hits.some(({ title, text }) => title.length > 1 || text.length > 1) && [" ", element("mark", {}, "gold")];
  const summary = element("summary", {}, asked, " ", element(failed ? "span.fault" : "span.quiet", {}, got), gold);
  return element("details.step", {}, summary, list("ol.spaced", hits, hit));
}

/** The trial and the rows come from the address, so that they stay from one question to the next. */
function comparison({ expected, cases }, listing) {
  const view = currentView();
  const everyRow = [...listing.rows, ...listing.controls];
  const wanted = view.rows?.split(",") ?? (listing.rows.length ? listing.rows : everyRow);
  const hidden = new Set(everyRow.filter((row) => !wanted.includes(row)));
  const rows = everyRow.filter((row) => cases.some((c) => c.row === row));
  const trials = [...new Set(cases.map((c) => c.trial))].sort((a, b) => a - b);
  const scroller = element("div.scroller", { role: "region", ariaLabel: "The rows side by side", tabIndex: 0 });
  let trial = trials.find((number) => number === Number(view.trial)) ?? trials[0];
  const draw = () => {
    scroller.replaceChildren(sideBySide(rows.filter((row) => !hidden.has(row)), cases, trial, listing.metric));
  };
  const boxes = rows.map((row) => element("input", { type: "checkbox", checked: !hidden.has(row), onchange: chosen }));
  function chosen() {
    rows.forEach((row, n) => hidden[boxes[n].checked ? "delete" : "add"](row));
    record({ rows: everyRow.filter((row) => !hidden.has(row)).join(",") || "," });
    draw();
  }
  const setAll = (words, checked) => {
    const onclick = () => {
      for (const box of boxes) box.checked = checked;
      chosen();
    };
    return element("button", { type: "button", onclick }, words);
  };
  const chooseTrial = choice("Trial", trials.map((number) => [number, `Trial ${number}`]), (number) => {
    trial = Number(number);
    record({ trial });
    draw();
  });
  const isCode = cases.some((c) => c.isCode);
  const asWritten = (words) => (isCode && words.includes("\n") ? element("span.lines", {}, words) : words);
  chooseTrial.value = trial;
  draw();
  return [
    ...expected.map(([label, words]) => element("p.expected", {}, element("b", {}, `${label}: `), asWritten(words))),
    element(
      "div.choices",
      { role: "group", ariaLabel: "Rows to compare" },
      trials.length > 1 && chooseTrial,
      rows.map((row, n) => element("label", {}, boxes[n], row)),
      rows.length > 6 && [setAll("All", true), setAll("None", false)],
    ),
    scroller,
  ];
}

function sideBySide(rows, cases, trial, metric) {
  const shown = rows.map((row) => cases.find((c) => c.row === row && c.trial === trial));
  const heading = (row, column) => {
    const all = cases.filter((c) => c.row === row).map((c) => c.score);
    const score = shown[column] ? `${metric} ${shown[column].score}` : "not finished";
    const trials = all.length > 1 && element("p.quiet", {}, `Trials: ${all.join(", ")}`);
    return element("th", { scope: "col" }, element("b", {}, row), element("p", {}, score), trials);
  };
  // The lists that the benchmark adds come right after the answer and its sources.
  const [answer, sources, ...others] = Object.entries(PARTS);
  const headings = [...new Set(shown.flatMap((c) => Object.keys(c?.lists ?? {})))];
  const item = ([words, label]) => [words, " ", label && tag(label)];
  const ownList = (name) => [name, (c) => [list("ul.own", c.lists?.[name], item)]];
  const line = ([name, part]) => {
    const cells = shown.map((c) => (c ? part(c).filter(Boolean) : []));
    if (!cells.some((cell) => cell.length)) return null;
    const cell = (content) => element("td", {}, element("h5", {}, name), content.length ? content : element("p.quiet", {}, "none"));
    return element("tr", {}, cells.map(cell));
  };
  return element(
    "table.compare",
    {},
    element("thead", {}, element("tr", {}, rows.map(heading))),
    element("tbody", {}, [answer, sources, ...headings.map(ownList), ...others].map(line)),
  );
}

/** A menu of [value, words] pairs. */
function choice(label, options, chosen) {
  const onchange = ({ target }) => chosen(target.value);
  const items = options.map(([value, words]) => element("option", { value }, words));
  return element("select", { ariaLabel: label, onchange }, items);
}

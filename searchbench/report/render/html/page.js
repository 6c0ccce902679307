// Shows the view that the address names.

const boards = [...document.querySelectorAll(".board")];
const overview = document.querySelector(".overview");
const lists = new Map();
const sorters = new Map();
let following = 0;

/** A board's list of questions, or null if it has none to show. */
function questionsOf(board) {
  const place = board.querySelector(".questions");
  if (place && !lists.has(board)) {
    const made = load(board.id).then(
      (listing) => new Questions(board.id, listing, place),
      (error) => place.replaceChildren(failure(error)),
    );
    lists.set(board, made);
  }
  return lists.get(board);
}

async function follow(event) {
  const [view, place, turn] = [currentView(), history.state, ++following];
  const shown = boards.find((each) => each.id === view.board) ?? overview ?? boards[0];
  for (const each of [overview, ...boards].filter(Boolean)) each.hidden = each !== shown;
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.setAttribute("aria-current", tab.hash === `#${shown.id}`);
    if (tab.hash === `#${shown.id}`) tab.parentNode.scrollLeft = tab.offsetLeft - 16;
  }
  if (event && !view.part) {
    shown.querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  sorters.get(shown)?.(view.sort);
  const questions = await questionsOf(shown);
  if (turn !== following) return;
  const line = await questions?.show(view, place?.lines);
  if (turn !== following) return;
  if (place) scrollTo(0, place.top);
  else if (view.part) (line ?? document.getElementById(`${shown.id}/${view.part === "q" ? "questions" : view.part}`))?.scrollIntoView();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const summary = event.target.closest(".question[open]")?.firstChild;
  if (event.key === "/" && !event.target.matches("[type=search]")) {
    event.preventDefault();
    document.querySelector(".board:not([hidden]) [type=search]")?.focus();
  } else if (event.key === "Escape" && summary) {
    summary.click();
    summary.focus();
  }
}

if (boards.length) {
  document.querySelectorAll("table.sortable:not(.scores)").forEach((table) => makeSortable(table));
  for (const board of boards) {
    sorters.set(board, makeSortable(board.querySelector(".scores"), (sort) => record({ board: board.id, sort })));
  }
  history.scrollRestoration = "manual";
  addEventListener("popstate", follow);
  addEventListener("scrollend", keepPlace);
  document.addEventListener("click", ({ target }) => target.closest("a") && keepPlace());
  document.addEventListener("keydown", onKey);
  follow();
}

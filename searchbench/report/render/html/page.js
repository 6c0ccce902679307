// Shows the board that the address names: #BOARD, #BOARD/SECTION or #BOARD/q/QUESTION.

const boards = [...document.querySelectorAll(".board")];
const lists = new Map();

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
  const address = location.hash.slice(1);
  const [id, part, question] = address.split("/");
  const board = boards.find((each) => each.id === id) ?? boards[0];
  for (const each of boards) each.hidden = each !== board;
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.setAttribute("aria-current", tab.hash === `#${board.id}`);
    if (tab.hash === `#${board.id}`) tab.parentNode.scrollLeft = tab.offsetLeft - 16;
  }
  if (event && !part) {
    board.querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  const questions = await questionsOf(board);
  if (part === "q") questions?.reveal(decoded(question));
  else if (part) document.getElementById(address)?.scrollIntoView();
}

function decoded(fragment = "") {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const opened = event.target.closest(".question[open]");
  if (event.key === "/" && !event.target.matches("[type=search]")) {
    event.preventDefault();
    document.querySelector(".board:not([hidden]) [type=search]")?.focus();
  } else if (event.key === "Escape" && opened) {
    opened.open = false;
    opened.firstChild.focus();
  }
}

/** A link to the present address fires no event, yet its question may have been closed since. */
function onClick(event) {
  if (event.target.closest("a")?.href === location.href && location.hash.includes("/q/")) follow(event);
}

if (boards.length) {
  document.querySelectorAll("table.sortable").forEach(makeSortable);
  addEventListener("hashchange", follow);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  follow();
}

// The address is the view: #BOARD, #BOARD/SECTION or #BOARD/q/QUESTION, and then the reader's choices, as in
// ?show=Rows+disagree&trial=2. Each entry of the history also keeps how far the reader had scrolled.

function currentView() {
  const [path, query] = location.hash.slice(1).split("?");
  const [board, part, question] = path.split("/");
  const choices = Object.fromEntries(new URLSearchParams(query));
  return { ...choices, board, part, question: part === "q" ? decoded(question) : null };
}

function addressOf({ board, part, question, ...choices }) {
  const path = question == null ? [board, part === "q" ? "questions" : part] : [board, "q", encodeURIComponent(question)];
  const query = String(new URLSearchParams(Object.entries(choices).filter(([, value]) => value)));
  return `#${path.filter(Boolean).join("/")}${query && `?${query}`}`;
}

/** Put a change that the reader made into the address, as a step that Back undoes unless `replace` is set. */
function record(changes, replace = false) {
  keepPlace();
  history[replace ? "replaceState" : "pushState"](history.state, "", addressOf({ ...currentView(), ...changes }));
}

function keepPlace() {
  const lines = document.querySelectorAll(".board:not([hidden]) .question").length;
  history.replaceState({ top: scrollY, lines }, "");
}

function decoded(fragment = "") {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

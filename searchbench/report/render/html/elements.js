// Making elements and loading files. Text reaches the page only through `element`, and stays text.

// Control characters, and those that reorder the text around them.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function visible(words) {
  return String(words).replace(UNSEEN, (char) => {
    const code = char.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** `kind` is a tag and its classes, as in "p.hint". Children that are null, false or "" are left out. */
function element(kind, properties, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  if (classes.length) node.className = classes.join(" ");
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

/** Only a web address becomes a link: a vendor may send `javascript:` or anything else. */
function link(url, words = url) {
  if (!/^https?:\/\//i.test(url)) return element("span", {}, words);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, words);
}

function searchbenchLoaded(content) {
  document.currentScript.content = content;
}

/** The content of questions/NAME.js. */
function load(name) {
  const path = `questions/${name}.js`;
  return new Promise((resolve, reject) => {
    const script = element("script", { src: path });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.content) resolve(script.content);
      else reject(new Error(`${path} cannot be read; keep the questions folder beside this page.`));
    };
    document.head.append(script);
  });
}

function failure(error) {
  return element("p.fault", { role: "alert" }, error.message);
}

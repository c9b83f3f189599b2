// Builds elements. Text only ever becomes text nodes, so markup in a name or an id stays text.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.muted", {id: "x", onclick}, "text", node, [more])`. Null and false children are left out. */
export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElement(tag), classes, rest);
}

export function svg(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

function build(element, classes, rest) {
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy allows no style attribute.
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-") || (value !== false && value != null))
      element.setAttribute(name, value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const byId = (id) => document.getElementById(id);

let ids = 0;
export const newId = () => `part-${++ids}`;

export const bullets = (spec, items) =>
  items.length > 0 &&
  h(
    `ul.${spec}`,
    items.map((item) => h("li", item)),
  );

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([term, text]) => [h("dt", term), h("dd", text)]),
  );

export const problem = (title, ...text) =>
  h("div.notice.failure", { role: "alert" }, h("h2", title), h("p", text));

export const progress = (text) =>
  h("div.card.waiting", h("label", h("span", { role: "status" }, text), h("progress")));

/** Hands `open` each file that is chosen with the button or dropped while its view is in sight. */
export function takeFiles(button, input, open) {
  input.dataset.takesFiles = ""; // by which drops.js finds it
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // so that the same file, once corrected, can be chosen again
    if (file) open(file);
  });
}

// A part of the result that is folded away until it is asked for.

import { h } from "../dom.js";

/** A fold of this class. An edit draws the result anew, so it opens as the reader left the last one. */
export function fold(name, title, ...content) {
  const isOpen = document.querySelector(`#results details.${name}`)?.open ?? false;
  return h(`details.fold.${name}`, { open: isOpen }, h("summary", title), content);
}

// Keeps the state in sight wherever the page is scrolled. The bar only repeats what the result says.

import { byId, fill, h } from "../dom.js";

// Rounding can leave a part that is wholly in view a little short of 1.
const WHOLLY = 0.98;

/** Makes the bar follow the result from now on. */
export function keepStateInSight() {
  const [bar, results] = [byId("state-bar"), byId("results")];
  const strip = bar.firstElementChild;
  const outOfSight = new Set();
  const sight = new IntersectionObserver(noteWhatIsSeen, { threshold: WHOLLY });

  function noteWhatIsSeen(entries) {
    for (const { target, intersectionRatio } of entries) {
      if (target.isConnected && intersectionRatio < WHOLLY) outOfSight.add(target);
      else outOfSight.delete(target);
    }
    bar.classList.toggle("needed", outOfSight.size > 0);
  }

  function repeat() {
    bar.ariaBusy = results.ariaBusy;
    if (results.ariaBusy === "true") return;
    const marked = [...results.querySelectorAll("[data-brief]")];
    const first = marked[0] ?? results.querySelector("h2, [role=status]");
    sight.disconnect();
    outOfSight.clear();
    if (!first) return fill(strip);
    bar.dataset.state = first.closest("[data-state]")?.dataset.state ?? "none";
    const parts = marked.length > 0 ? marked : [first];
    for (const part of parts) sight.observe(part);
    fill(strip, h("button.link", { onclick: showResult }, "Details"), parts.map(copyOf));
  }

  function showResult() {
    results.focus({ preventScroll: true });
    results.scrollIntoView();
  }

  new MutationObserver(repeat).observe(results, { childList: true, attributeFilter: ["aria-busy"] });
  // A field that takes the focus must not come to rest under the bar.
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--bar-height", `${strip.offsetHeight}px`);
  }).observe(strip);
  repeat();
}

function copyOf(part) {
  const children = [...part.childNodes].map((node) => node.cloneNode(true));
  return h(`p.brief-${part.dataset.brief ?? "headline"}`, children);
}

import { hasKey, report, reportPath } from "./api.js";
import { h } from "./dom.js";

/** A link cannot carry the key, so with one the report is fetched here and put in a sandboxed tab. */
export function reportLink(model) {
  const onclick = (event) => {
    if (!hasKey()) return;
    event.preventDefault();
    const tab = window.open("dashboard/report");
    tab?.addEventListener("load", () =>
      report(model).then(
        (page) => (tab.document.documentElement.innerHTML = page),
        (error) => (tab.document.body.textContent = error.message),
      ),
    );
  };
  const name = h("span.unseen", ` for ${model.title}`);
  return h("a.report", { href: reportPath(model), target: "_blank", onclick }, "Validation report", name);
}

// Starts the page and switches between its three views.

import { loadCatalogue, start } from "./api.js";
import { byId, fill, h, problem } from "./dom.js";
import { showModels } from "./models.js";
import { PatientView } from "./patient/view.js";
import { ScreeningView } from "./screening/view.js";
import { readEhrChart } from "./smart/ehr.js";
import { launch, takeLaunchQuery } from "./smart/launch.js";

const views = [...document.querySelectorAll("[data-view]")];

function showView() {
  const shown = views.find((view) => `#${view.dataset.view}` === location.hash) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${shown.dataset.view}` ? "page" : null;
  }
}

async function main() {
  const query = takeLaunchQuery();
  const settings = await start();
  // The EHR comes before the key, which would not outlive the redirect.
  const session = query && (await launch(query, settings.smart));
  const { models, patientInputs } = await loadCatalogue();
  const patient = new PatientView(models, patientInputs);
  new ScreeningView(models, (row) => {
    location.hash = "patient";
    showView();
    scrollTo(0, 0);
    patient.openRow(row);
  });
  showModels(models);
  byId("starting").remove();
  byId("views").hidden = false;
  if (session)
    patient.openChart("Reading the chart from the EHR…", () => readEhrChart(session, settings.smart));
}

addEventListener("hashchange", showView);
// A file dropped beside its target would otherwise replace the page, and put its name in the history.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
showView();
main().catch(({ message }) => {
  const anew = h("a", { href: "./" }, "Open an empty dashboard");
  fill(byId("starting"), problem("The dashboard could not start", message, " ", anew));
});

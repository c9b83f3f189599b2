// Starts the page and switches between its three views.

import { loadCatalogue, start } from "./api.js";
import { byId, fill, h, problem } from "./dom.js";
import { watchDrops } from "./drops.js";
import { forPeople } from "./latest.js";
import { showModels } from "./models.js";
import { keepStateInSight } from "./patient/state-bar.js";
import { PatientView } from "./patient/view.js";
import { ScreeningView } from "./screening/view.js";
import { launch, takeLaunchQuery } from "./smart/launch.js";

let views = [...document.querySelectorAll("[data-view]")];

function showView() {
  const shown = views.find((view) => `#${view.dataset.view}` === location.hash) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${shown.dataset.view}` ? "page" : null;
  }
}

async function main() {
  const query = takeLaunchQuery();
  await start();
  if (query) await openLaunchedPatient(query);
  else await openEveryView();
  byId("starting").remove();
  byId("views").hidden = false;
}

async function openEveryView() {
  const { models, patientInputs, layout } = await loadCatalogue();
  const patient = new PatientView(models, patientInputs, layout);
  patient.allowOtherPatients();
  const openRow = (row) => {
    location.hash = "patient";
    showView();
    scrollTo(0, 0);
    patient.openRow(row);
  };
  new ScreeningView(models, { openRow, closeRow: () => patient.closeRow() });
  showModels(models);
}

/** A launch admits the clinician to one patient, so the page offers no way to another. */
async function openLaunchedPatient(query) {
  const { chart, modelIds } = await launch(query);
  const catalogue = await loadCatalogue();
  const models = catalogue.models.filter(({ id }) => modelIds.includes(id));
  for (const part of document.querySelectorAll("[data-other-patients]")) part.hidden = true;
  views = views.filter((view) => !("otherPatients" in view.dataset));
  showView();
  showModels(models);
  new PatientView(models, catalogue.patientInputs, catalogue.layout).showChart(chart);
}

addEventListener("hashchange", showView);
watchDrops();
showView();
keepStateInSight();
main().catch((error) => {
  const anew = h("a", { href: "./" }, "Open an empty dashboard");
  fill(byId("starting"), problem("The dashboard could not start", forPeople(error).message, " ", anew));
});

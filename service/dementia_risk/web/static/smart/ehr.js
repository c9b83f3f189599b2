// Gathers the launched patient's chart. Whether each search is whole is for the service to judge.

import { Refusal } from "../api.js";
import { chartOf } from "../patient/chart.js";
import { getJson, isUnder } from "./launch.js";

const FAILED = { resourceType: "OperationOutcome", issue: [{ severity: "error", code: "incomplete" }] };

export async function readEhrChart({ server, token, patient }, smart) {
  const headers = { Accept: "application/fhir+json", Authorization: `Bearer ${token}` };
  function get(address) {
    const url = new URL(address, `${server}/`);
    // The token goes to no other server, whatever a `next` link says.
    if (!isUnder(url, server)) throw new Refusal("The EHR's search leads to another server.");
    return getJson(url, { headers });
  }

  const resources = await Promise.all(
    smart.searches.map(({ query, required }) => {
      const address = query.replace(smart.patient_token, encodeURIComponent(patient));
      return query.startsWith("Patient/") ? get(address) : search(get, address, required, smart.most_pages);
    }),
  );
  const bundle = {
    resourceType: "Bundle",
    type: "collection",
    entry: resources.map((resource) => ({ resource })),
  };
  const chart = chartOf(bundle, "the EHR");
  if (chart.patient?.id !== patient) throw new Refusal("The EHR sent another patient than it launched with.");
  return { ...chart, complete: true, isLive: true };
}

/** All pages as one Bundle. A required search that fails or stops short says so in it. */
async function search(get, address, required, pagesLeft) {
  const found = { resourceType: "Bundle", type: required ? "searchset" : "collection", total: 0, entry: [] };
  try {
    while (address) {
      if (pagesLeft-- === 0) throw new Refusal("The EHR's search did not end.");
      const page = await get(address);
      if (page.resourceType !== "Bundle") throw new Refusal("The EHR's search failed.");
      found.entry = found.entry.concat(page.entry ?? []);
      found.total = Math.max(found.total, page.total ?? 0);
      address = page.link?.find((link) => link.relation === "next")?.url;
    }
  } catch {
    if (required) found.entry.push({ resource: FAILED });
  }
  return found;
}

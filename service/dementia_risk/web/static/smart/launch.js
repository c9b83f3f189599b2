// The page's part in a SMART launch: it goes to the EHR's sign-in and back. The service does the rest.

import { finishLaunch, Refusal, startLaunch } from "../api.js";

// What must outlive the redirect, sealed by the service. It holds nothing of the patient.
const SIGN_IN = "dementia-risk-launch";
const AGAIN = "Launch again from the EHR.";

/** The launch's parameters, which leave the address bar at once; null if this is no launch. */
export function takeLaunchQuery() {
  if (!location.pathname.endsWith("/launch")) return null;
  const query = new URLSearchParams(location.search);
  history.replaceState(null, "", location.pathname);
  return query;
}

/** On the way out this never returns; on the way back it gives the patient's chart and the models' ids. */
export async function launch(query) {
  const signIn = sessionStorage.getItem(SIGN_IN);
  sessionStorage.removeItem(SIGN_IN);
  if (query.has("iss") && query.has("launch")) return leaveForSignIn(query);
  if (!signIn || !query.has("state"))
    throw new Refusal(`This launch is incomplete or was already used. ${AGAIN}`);
  if (!query.has("code")) throw new Refusal(`The EHR did not grant access (${query.get("error")}). ${AGAIN}`);
  const { chart, patient, models, again } = await finishLaunch({
    sign_in: signIn,
    state: query.get("state"),
    code: query.get("code"),
    iss: query.get("iss"),
  });
  // The service keeps no token, so only a new sign-in can fetch the chart again.
  const fetchAgain = () => leaveForSignIn(new URLSearchParams(again));
  return { chart: { sealed: chart, patient, origin: "the EHR", fetchAgain }, modelIds: models };
}

async function leaveForSignIn(query) {
  const started = await startLaunch({ iss: query.get("iss"), launch: query.get("launch") });
  sessionStorage.setItem(SIGN_IN, started.sign_in);
  location.replace(started.address);
  return new Promise(() => {});
}

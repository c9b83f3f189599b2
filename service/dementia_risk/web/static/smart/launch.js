// SMART App Launch from an EHR, as a public client with PKCE. The token stays in this page's memory.

import { Refusal } from "../api.js";

// What must outlive the redirect: a random state and verifier, and two addresses. Nothing of the patient.
const PENDING = "dementia-risk-launch";
const AGAIN = "Launch again from the EHR.";
const TIMEOUT_MS = 30_000;

/** The launch's parameters, which leave the address bar at once; null if this is no launch. */
export function takeLaunchQuery() {
  if (!location.pathname.endsWith("/launch")) return null;
  const query = new URLSearchParams(location.search);
  history.replaceState(null, "", location.pathname);
  return query;
}

/** On the way out this never returns; on the way back it gives `{server, token, patient}`. */
export function launch(query, smart) {
  const pending = JSON.parse(sessionStorage.getItem(PENDING));
  sessionStorage.removeItem(PENDING);
  if (!smart)
    throw new Refusal("SMART launch is not set up: the service needs DEMENTIA_RISK_SMART_CLIENT_ID.");
  if (query.has("iss") && query.has("launch")) return authorize(query, smart);
  if (pending && query.get("state") === pending.state) return redeem(query, pending, smart);
  throw new Refusal(`This launch is incomplete or was already used. ${AGAIN}`);
}

export function isUnder(address, base) {
  const [url, root] = [new URL(address), new URL(base)];
  return url.origin === root.origin && `${url.pathname}/`.startsWith(`${trimmed(root.pathname)}/`);
}

export async function getJson(address, options) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(address, { cache: "no-store", credentials: "omit", signal, ...options }).catch(
    () => {
      throw new Refusal(`The EHR did not answer, or does not let this page call it. ${AGAIN}`);
    },
  );
  if (!response.ok) throw new Refusal(`The EHR answered with HTTP status ${response.status}. ${AGAIN}`);
  return response.json();
}

async function authorize(query, smart) {
  const server = smart.servers.map(trimmed).find((listed) => listed === trimmed(query.get("iss")));
  if (!server) throw new Refusal("This EHR is not among the service's DEMENTIA_RISK_FHIR_SERVERS.");
  const endpoints = await getJson(`${server}/.well-known/smart-configuration`);
  const [authorization, token] = [endpoints.authorization_endpoint, endpoints.token_endpoint].map(
    (address) => {
      const url = new URL(address, `${server}/`);
      if (address && smart.servers.some((listed) => new URL(listed).origin === url.origin)) return url;
      throw new Refusal(`The EHR signs users in at ${url.origin}. Add that to DEMENTIA_RISK_FHIR_SERVERS.`);
    },
  );
  const [state, verifier] = [random(), random()];
  const types = new Set(smart.searches.map(({ query }) => query.split(/[/?]/)[0])).add("Medication");
  const parameters = {
    response_type: "code",
    client_id: smart.client_id,
    redirect_uri: returnAddress(),
    scope: ["launch", ...[...types].map((type) => `patient/${type}.read`)].join(" "),
    aud: query.get("iss"),
    launch: query.get("launch"),
    state,
    code_challenge: base64Url(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) authorization.searchParams.set(name, value);
  sessionStorage.setItem(PENDING, JSON.stringify({ state, verifier, server, token }));
  location.replace(authorization);
  return new Promise(() => {});
}

async function redeem(query, pending, smart) {
  if (!query.has("code")) throw new Refusal(`The EHR did not grant access (${query.get("error")}). ${AGAIN}`);
  const body = new URLSearchParams({
    grant_type: "authorization_code",
    code: query.get("code"),
    redirect_uri: returnAddress(),
    client_id: smart.client_id,
    code_verifier: pending.verifier,
  });
  const { access_token: token, patient } = await getJson(pending.token, { method: "POST", body });
  if (!token || !patient) throw new Refusal(`The EHR named no patient. Open a chart first. ${AGAIN}`);
  return { server: pending.server, token, patient };
}

const returnAddress = () => location.origin + location.pathname;
const trimmed = (address) => address.replace(/\/+$/, "");
const random = () => base64Url(crypto.getRandomValues(new Uint8Array(32)));

function base64Url(bytes) {
  const text = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

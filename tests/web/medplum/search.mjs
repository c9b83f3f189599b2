// Answers FHIR reads and searches with Medplum's engine. Each line of input is {resources, url}, and
// each line of output is [status, body].
import { createInterface } from "node:readline";
import { getStatus, indexSearchParameterBundle, indexStructureDefinitionBundle } from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const router = new FhirRouter();

for await (const line of createInterface({ input: process.stdin })) {
  const { resources, url } = JSON.parse(line);
  const repository = new MemoryRepository();
  for (const resource of resources) {
    await repository.createResource(resource);
  }
  const request = { method: "GET", url, pathname: "", body: {}, params: {}, query: {} };
  const [outcome, found] = await router.handleRequest(request, repository);
  console.log(JSON.stringify([getStatus(outcome), found ?? outcome]));
}

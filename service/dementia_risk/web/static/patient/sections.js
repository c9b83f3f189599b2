// Which fields the form has, and in what order.

import { groupBy } from "../catalogue.js";
import { lower } from "../words.js";

const isTest = (rule) => rule.chart?.unit === "{score}";

/** The service's first questions, the tests, then what each question adds. An input appears once. */
export function formSections(models, patientInputs, { first, entries }) {
  const isAskedApart = (model, rule) =>
    entries.some((entry) => entry.answers === rule.name && entry.models.includes(model.id));
  const uses = models.flatMap((model) => model.inputs.map((rule) => ({ model, rule })));
  const byName = groupBy(uses, ({ rule }) => rule.name);
  const [common, tests, byQuestion] = [[], [], new Map(models.map(({ question }) => [question, []]))];
  for (const [name, own] of byName) {
    const section = own.length === models.length ? common : byQuestion.get(own[0].model.question);
    const sharing = own.filter(({ model, rule }) => !isAskedApart(model, rule));
    section.push(sharing.length > 0 ? merged(sharing) : patientInputs.find((rule) => rule.name === name));
  }
  const others = [];
  for (const rule of patientInputs.filter(({ name }) => !byName.has(name))) {
    const section = isTest(rule) ? tests : others;
    section.push(rule);
  }
  const every = [...common, ...[...byQuestion.values()].flat(), ...others];
  const opening = first.flatMap(({ input, text }) =>
    every.filter(({ name }) => name === input).map((rule) => ({ ...rule, help: text ?? rule.help })),
  );
  const entriesFor = ({ name }) => entries.filter(({ answers }) => answers === name).map(({ rule }) => rule);
  const later = (rules) =>
    rules
      .filter(({ name }) => !first.some(({ input }) => input === name))
      .flatMap((rule) => [rule, ...entriesFor(rule).filter(({ name }) => !byName.has(name))]);
  return [
    { title: "Start here", rules: opening, isOpen: true },
    { title: "Cognitive tests", rules: later(common.filter(isTest)), isOpen: true },
    { title: "More cognitive tests", rules: tests, opensWhenAnswered: true },
    { title: "About the patient", rules: later(common.filter((rule) => !isTest(rule))), isOpen: true },
    ...[...byQuestion].map(([question, rules], at) => ({
      title: `For ${lower(question)}`,
      rules: later(rules),
      isOpen: at === 0,
    })),
    { title: "Other history and circumstances", rules: later(others), isOpen: true },
  ].filter(({ rules }) => rules.length > 0);
}

/** One field serves several models, so it offers all that any accepts, and each distinct definition. */
function merged(uses) {
  const rules = uses.map(({ rule }) => rule);
  const ranges = rules.map((rule) => rule.valid);
  const defined = uses.filter(({ rule }) => rule.help);
  const definitions = [...groupBy(defined, ({ rule }) => rule.help)];
  const named = ([help, own]) => `${own[0].model.title}: ${help}`;
  return {
    ...rules[0],
    values: [...new Set(rules.flatMap((rule) => rule.values))],
    valid: ranges.includes(null) ? null : [Math.min(...ranges.flat()), Math.max(...ranges.flat())],
    help: definitions.length > 1 ? definitions.map(named).join("\n") : definitions[0]?.[0],
  };
}

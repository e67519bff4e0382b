// Parts of a case that several screens show.
import { h, table } from "./page.js";
import { RECOVERIES } from "./rollout.js";

/** The original over the candidate, with the changed words marked. */
export function pair(words, large) {
  const line = (label, text) => [h("span.soft", label), h("span", text.map(([word, changed]) => [changed ? h("mark", word) : word, " "]))];
  return h(large ? "div.pair.large" : "div.pair", line("original", words[0]), line("candidate", words[1]));
}

export function rules({ guide }, subject) {
  return h("details.rules", { open: true }, h("summary", `Guide ${guide.version}`), h("ul", guide[subject].rules.map((rule) => h("li", rule))));
}

/** Each rater's answers and the ruling, with what they differ on marked. */
export function answers({ levels }, { ratings, ruling, differences }) {
  const judgements = [...Object.entries(ratings), ...(ruling ? [["ruling", ruling]] : [])];
  if (!judgements.length) return h("p.soft", "Nobody has rated this yet.");
  const spans = (list) => list.map(({ name, start, end }) => `${name} ${start}–${end}`).join(", ");
  const formats = {
    meaning: String,
    score: (score) => levels.find((level) => level.score === score)?.name ?? score,
    grade: String,
    step: String,
    cause: String,
    onset: String,
    recovery: (role) => RECOVERIES[role].name,
    stages: spans,
    subtasks: spans,
    reason: String,
  };
  const value = (judgement, field) => judgement[field] ?? judgement.rollout?.[field];
  const fields = Object.keys(formats).filter((field) => judgements.some(([, judgement]) => value(judgement, field) !== undefined));
  const cell = (judgement, field) => {
    const given = value(judgement, field);
    return given === undefined ? "" : h(differences.includes(field) ? "mark" : "span", formats[field](given));
  };
  return table(["", ...fields], judgements.map(([name, judgement]) => [name, ...fields.map((field) => cell(judgement, field))]));
}

// The form on which a rollout is rated or ruled on.
import { button, fill, h } from "./page.js";
import { player } from "./player.js";

export const RECOVERIES = {
  r_plus: { name: "fixed", stages: ["failure", "recovery", "recovery_success"] },
  r_zero: { name: "a fix was tried and failed", stages: ["failure", "recovery", "recovery_failed"] },
  r_minus: { name: "ignored", stages: ["failure", "continue"] },
};

const count = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** For each list: its key, field, label, and options as [digit, value, text]. */
const lists = (guide) => [
  ["g", "grade", "quality grade", count(1, 10).map((grade) => [grade % 10, grade, grade])],
  ["s", "step", "steps completed", count(0, 30).map((step) => [step, step, step])],
  ["c", "cause", "failure cause", guide.rollouts.causes.map((cause, at) => [at === 9 ? 0 : at + 1, cause, `${at + 1}. ${cause}`])],
  ["r", "recovery", "recovery", Object.entries(RECOVERIES).map(([role, { name }], at) => [at + 1, role, `${at + 1}. ${name}`])],
];

function frameInput(holder, field, label) {
  const input = h("input", { type: "number", min: 0, value: holder[field] ?? "", ariaLabel: label });
  input.oninput = () => (holder[field] = input.value === "" ? undefined : input.valueAsNumber);
  return input;
}

const edges = (span) => [frameInput(span, "start", "first frame"), " to ", frameInput(span, "end", "frame after the last")];

class Form {
  /** The list whose option the next digit picks. */
  armed = null;
  /** Where the subtask that is being marked began. */
  begun = null;
  element = h("div");

  constructor({ guide, levels }, video, given) {
    Object.assign(this, { levels, video, lists: lists(guide) });
    this.rating = structuredClone({ subtasks: [], stages: [], ...given });
    if (!this.rating.stages.length) this.set("recovery", this.rating.recovery);
    this.draw();
  }

  set(field, value) {
    this.rating[field] = value;
    if (field === "recovery") this.rating.stages = RECOVERIES[value]?.stages.map((name) => ({ name })) ?? [];
    this.armed = null;
    this.draw();
  }

  digit(digit) {
    if (this.armed) this.set(this.armed[1], this.armed[3].find(([key]) => key === digit)?.[1]);
    else if (this.levels.some(({ score }) => score === digit)) this.set("score", digit);
  }

  /** Puts the frame on the screen into the first empty edge of the recovery's stages. */
  markStage() {
    const { stages } = this.rating;
    const at = stages.findIndex(({ start, end }) => start === undefined || end === undefined);
    if (at < 0) return;
    if (stages[at].start === undefined) stages[at].start = this.video.start();
    else stages[at].end = this.video.end();
    if (stages[at + 1]) stages[at + 1].start ??= stages[at].end;
    this.draw();
  }

  beginSubtask() {
    this.begun = this.video.start();
    this.draw();
  }

  endSubtask() {
    const { subtasks } = this.rating;
    subtasks.push({ name: "", start: this.begun ?? subtasks.at(-1)?.end ?? 0, end: this.video.end() });
    this.begun = null;
    this.draw();
    [...this.element.querySelectorAll("input.wide")].at(-1).focus();
  }

  markOnset() {
    this.set("onset", this.rating.onset === this.video.start() ? undefined : this.video.start());
  }

  keys() {
    const arm = (list) => () => {
      this.armed = this.armed === list ? null : list;
      this.draw();
    };
    return {
      ...Object.fromEntries(count(0, 9).map((digit) => [digit, () => this.digit(digit)])),
      ...Object.fromEntries(this.lists.map((list) => [list[0], arm(list)])),
      Backspace: () => this.armed && this.set(this.armed[1], undefined),
      o: () => this.markOnset(),
      m: () => this.markStage(),
      "[": () => this.beginSubtask(),
      "]": () => this.endSubtask(),
    };
  }

  list(list) {
    const [key, field, label, options] = list;
    const select = h("select", h("option", ""), options.map(([, value, text]) => h("option", { selected: value === this.rating[field] }, text)));
    select.onchange = () => this.set(field, options[select.selectedIndex - 1]?.[1]);
    const armed = this.armed === list;
    const choices = armed && isNaN(options[0][2]) && h("p.soft", options.map(([, , text]) => text).join(" · "));
    return [h(armed ? "label.field.armed" : "label.field", h("span", h("kbd", key), label), select), choices];
  }

  subtask(span) {
    const name = h("input.wide", { value: span.name, placeholder: "what the robot does", oninput: () => (span.name = name.value) });
    const remove = () => this.set("subtasks", this.rating.subtasks.filter((other) => other !== span));
    return h("div.row", name, edges(span), button("", "remove", remove));
  }

  draw() {
    const { rating } = this;
    const level = ({ score, name, text }) => {
      const choice = button(String(score), isNaN(name) ? `${name}: ${text}` : text, () => this.set("score", score));
      return Object.assign(choice, { ariaPressed: rating.score === score });
    };
    const onset = h("span", frameInput(rating, "onset", "first frame of the failure"), " ", button("", "this frame", () => this.markOnset()));
    fill(
      this.element,
      h("div.levels", this.levels.map(level)),
      this.lists.map((list) => this.list(list)),
      rating.stages.map((span) => h("div.field", h("span", h("kbd", "m"), span.name.replace("_", " ")), h("span", edges(span)))),
      h("div.field", h("span", h("kbd", "o"), "failure began"), onset),
      h("div.row",
        button("[", this.begun === null ? "subtask begins" : `began at ${this.begun}`, () => this.beginSubtask()),
        button("]", "subtask ends", () => this.endSubtask())),
      rating.subtasks.map((span) => this.subtask(span)),
      h("p.soft", "Only the score is needed. For a list, press its letter and then a digit (0 for 10), or Backspace."),
    );
  }

  finding() {
    const { stages, subtasks } = this.rating;
    const marked = stages.some(({ start, end }) => (start ?? end) !== undefined) ? stages : [];
    if ([...marked, ...subtasks].some(({ start, end }) => start === undefined || end === undefined)) {
      throw new Error("Not saved: a span lacks its start or its end");
    }
    return { rollout: { ...this.rating, stages: marked, subtasks: subtasks.toSorted((a, b) => a.start - b.start) } };
  }
}

/** `actions` go under the form. */
export async function rolloutForm(overview, shown, given, actions) {
  const video = await player(shown);
  const form = new Form(overview, video, given);
  return {
    element: [h("h2", shown.instruction), h("div.columns", video.element, h("div", form.element, actions))],
    keys: { ...video.keys, ...form.keys() },
    finding: () => form.finding(),
  };
}

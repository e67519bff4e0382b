// Rating, the calibration round, and ruling on disputes.
import { answers, pair, rules } from "./cases.js";
import { button, get, h, save, show } from "./page.js";
import { filmstrip } from "./player.js";
import { rolloutForm } from "./rollout.js";

/** The screen for one case. `submit` gets the finding; `others` are further [key, label, action]. */
async function question(overview, subject, shown, { given, submit, others, extra }) {
  const controls = (own) => [...own, ...others.filter(Boolean)];
  const buttons = (all) => h("div.row", all.map((control) => button(...control)));
  const keys = (all) => Object.fromEntries(all.map(([key, , action]) => [key, action]));
  if (subject === "wordings") {
    const answer = (meaning) => () => submit({ meaning });
    const all = controls([["y", "Yes, different", answer("different")], ["n", "No, the same", answer("same")]]);
    return { element: [h("h2", overview.guide.wordings.question), pair(shown.words, true), extra, buttons(all)], keys: keys(all) };
  }
  const all = controls([["Enter", "Save", async () => submit(form.finding())]]);
  const form = await rolloutForm(overview, shown, given, [extra, buttons(all)]);
  return { element: form.element, keys: { ...form.keys, ...keys(all) } };
}

/** `earlier` lists the cases rated on this screen, to go back to. */
export async function rate(overview, subject, query = {}, earlier = []) {
  const { case: shown, own, calibration, rated, open } = await get("next", { subject, ...query });
  const back = earlier.length > 0 && ["u", "Back", () => rate(overview, subject, { id: earlier.at(-1) }, earlier.slice(0, -1))];
  if (!shown) {
    const done = [h("h2", `No more ${subject} for you`), h("p", `You rated ${rated}, and each is saved.`), back && button(...back)];
    return show(done, back ? { u: back[2] } : {});
  }
  const calibrating = calibration.left > 0;
  const submit = async (finding) => {
    await save("rating", { case: shown.id, finding });
    if (calibration.left > 1 || own || !calibrating) return rate(overview, subject, {}, [...earlier, shown.id]);
    location.hash = `calibration/${subject}`;
    show([]);
  };
  const skip = !calibrating && !own && ["k", "Skip", () => rate(overview, subject, { skip: shown.id }, earlier)];
  const { element, keys } = await question(overview, subject, shown, { given: own?.rollout, submit, others: [skip, back] });
  const round = `Calibration ${calibration.cases - calibration.left + 1} of ${calibration.cases}: everyone rates these`;
  const status = own ? `You rated this ${own.meaning ?? own.rollout.score}; a new answer replaces that` : calibrating ? round : `${rated} saved; ${open} still open for the team`;
  show([h("p.soft.status", status), element, rules(overview, subject)], keys);
}

export async function calibration(overview, only) {
  const section = async (subject) => {
    const cases = await get("calibration", { subject });
    const card = (shown) => h("div.card", shown.words ? pair(shown.words) : [h("h3", shown.instruction), filmstrip(shown.id)], answers(overview, shown));
    const compared = cases?.filter(({ ratings }) => Object.keys(ratings).length > 1) ?? [];
    const agreed = compared.filter(({ differences }) => !differences.length).length;
    const summary = compared.length ? `The raters agree on ${agreed} of ${compared.length}.` : "No case has two ratings yet.";
    return [h("h2", `Calibration on ${subject}`), h("p", cases ? summary : "The others' answers show once you have finished this round."), cases?.map(card)];
  };
  const sections = await Promise.all((only ? [only] : ["wordings", "rollouts"]).map(section));
  const proceed = () => void (location.hash = `rate/${only}`);
  show([only && h("div.row", button("Enter", "Go on rating", proceed)), sections], only ? { Enter: proceed } : {});
}

async function ruling(overview, subject, shown, heading, after, others) {
  const reason = h("input.wide", { placeholder: "the reason, for the log; name no person", ariaLabel: "reason" });
  const submit = async (finding) => {
    if (!reason.value.trim()) return reason.focus();
    await save("ruling", { case: shown.id, finding, reason: reason.value.trim() });
    return after();
  };
  const extra = h("label.row", h("span", h("kbd", "w"), "why"), reason);
  const { element, keys } = await question(overview, subject, shown, { given: shown.agreed, submit, others, extra });
  show([h("p.soft.status", heading), answers(overview, shown), element, rules(overview, subject)], { ...keys, w: () => reason.focus() });
}

export async function disputes(overview, skipped = 0) {
  const open = async (subject) => (await get("disputes", { subject })).map((shown) => [subject, shown]);
  const all = [...(await open("wordings")), ...(await open("rollouts"))];
  if (!all.length) return show([h("h2", "No open disputes"), h("p", "A case comes here when its raters disagree.")]);
  const at = skipped % all.length;
  const skip = all.length > 1 && ["k", "Skip", () => disputes(overview, at + 1)];
  return ruling(overview, ...all[at], `Dispute ${at + 1} of ${all.length}`, () => disputes(overview, at), [skip]);
}

/** Rules on any episode, disputed or not. */
export async function episode(overview, id) {
  const [shown] = await get("disputes", { subject: "rollouts", id });
  if (!shown) throw new Error("the release has no such episode");
  return ruling(overview, "rollouts", shown, `A ruling on ${id} becomes its label in the next build`, () => episode(overview, id), []);
}

// The release's episodes, wordings and rejects, a page at a time.
import { pair } from "./cases.js";
import { button, enqueue, fill, get, h, save, show, table } from "./page.js";
import { filmstrip } from "./player.js";

async function browser(name, hint, render, search = "") {
  const results = h("div");
  const box = h("input.wide", { type: "search", value: search, placeholder: hint, ariaLabel: "search" });
  box.onchange = () => enqueue(() => load(0));
  async function load(page) {
    const { total, pages, rows } = await get(name, { search: box.value, page });
    const turn = (label, to) => Object.assign(button("", label, () => load(to).then(() => scrollTo(0, 0))), { disabled: to < 0 || to >= pages });
    const pager = () => h("div.row", turn("Previous", page - 1), turn("Next", page + 1), h("span.soft", `${total} found; page ${page + 1} of ${pages}`));
    fill(results, total ? [pager(), render(rows, () => load(page)), pages > 1 && pager()] : h("p.soft", "Nothing found."));
  }
  await load(0);
  show([h("label.row", h("kbd", "/"), box), results], { "/": () => box.focus() });
}

const facts = (...parts) => h("p.soft", parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]));

export function episodes() {
  const card = ({ episode, split }) => {
    const { id, instruction, label, label_origin, source, policy, num_frames, tags, annotations } = episode;
    const onset = annotations.failure_onset !== null && `failure from frame ${annotations.failure_onset}`;
    const links = [h("a", { href: `#wordings/${encodeURIComponent(instruction)}` }, "wordings"), h("a", { href: `#episode/${id}` }, "play and rule")];
    return h("div.card", h("h3", instruction), filmstrip(id),
      facts(label ? `label ${label} (${label_origin})` : "no label", onset, source, split, policy, `${num_frames} frames`, ...tags, id, ...links));
  };
  return browser("episodes", "words of an instruction, id, source, split, policy or tag", (rows) => rows.map(card));
}

function rulingForm(id, reload) {
  const reason = h("input.wide", { placeholder: "the reason, for the log; name no person", ariaLabel: "reason" });
  const rule = (meaning) => button("", `Rule ${meaning}`, () => save("ruling", { case: id, finding: { meaning }, reason: reason.value.trim() }).then(reload));
  return h("details", h("summary.soft", "rule on this"), h("div.row", reason, rule("different"), rule("same")));
}

export function wordings(search) {
  const tone = (verdict) => ({ accept: "span.good", accepted: "span.good", reject: "span.bad", rejected: "span.bad" })[verdict] ?? "span.warn";
  const verdict = (name) => h(tone(name), name.replace("_", " "));
  const card = ({ candidate, words, ruling }, reload) => {
    const { candidate_id, decision, released, kind, generator, votes } = candidate;
    return h("div.card", pair(words),
      facts(verdict(decision), released && "released", kind, generator && `by ${generator}`, candidate_id),
      table(["validator", "vote", "reason"], votes.map(({ validator, vote, reason }) => [validator, verdict(vote), reason])),
      ruling && h("p", h("strong", `Ruled ${ruling.meaning}: `), ruling.reason),
      rulingForm(candidate_id, reload));
  };
  return browser("wordings", "words of a text, id or kind; accepted, rejected or released", (rows, reload) => rows.map((row) => card(row, reload)), search);
}

export function rejects() {
  const columns = ["stage", "reason", "id", "detail"];
  return browser("rejects", "words of a stage, reason, id or detail", (rows) => table(columns, rows.map((row) => columns.map((column) => row[column]))));
}

// Chooses the screen from the address. Raters and whoever leads have different ones.
import { episodes, rejects, wordings } from "./browse.js";
import { enqueue, fill, get, h, show, table } from "./page.js";
import { calibration, disputes, episode, rate } from "./rate.js";

const SUBJECTS = ["wordings", "rollouts"];

async function home(overview) {
  const seats = await get("seats");
  const progress = SUBJECTS.map((subject) => [subject, overview[subject].cases, overview[subject].complete, overview[subject].disputes]);
  const seat = ([rater, token]) => {
    const link = new URL(`../${token}/`, location.href).href;
    return [rater, ...SUBJECTS.map((subject) => overview[subject].rated[rater]), h("a", { href: link, target: "_blank" }, link)];
  };
  const rated = Object.values(overview.wordings.rated).some(Boolean);
  show([
    h("h2", `Progress under guide ${overview.guide.version}`),
    SUBJECTS.map((subject) => overview[subject].warning && h("p.warn", overview[subject].warning)),
    table(["", "cases", "complete", "open disputes"], progress),
    rated && h("p", h("a", { href: "agreement", target: "_blank" }, "The validators against these ratings")),
    h("h2", "Raters"),
    h("p.soft", "Give each person one link, and the same pseudonym each time. A rater's link shows no votes, labels or other ratings."),
    table(["pseudonym", "wordings rated", "rollouts rated", "link"], seats.map(seat)),
  ]);
}

async function route() {
  const overview = await get("overview");
  const tabs = overview.rater
    ? { "rate/wordings": "Rate wordings", "rate/rollouts": "Rate rollouts", calibration: "Calibration" }
    : { overview: "Overview", episodes: "Episodes", wordings: "Wordings", rejects: "Rejects", calibration: "Calibration", disputes: "Disputes" };
  const first = overview.rater && !overview.wordings.cases ? "rate/rollouts" : Object.keys(tabs)[0];
  const path = location.hash.slice(1) || first;
  const [name, argument] = path.split("/").map(decodeURIComponent);
  document.title = [`${overview.name} ${overview.version}`, overview.rater].filter(Boolean).join(" · ");
  fill(document.getElementById("title"), document.title);
  const tab = ([to, label]) => h("a", { href: `#${to}`, ariaCurrent: to === path || to === name ? "page" : null }, label);
  fill(document.getElementById("tabs"), Object.entries(tabs).map(tab));
  const screens = {
    overview: () => home(overview),
    episodes,
    episode: () => episode(overview, argument),
    wordings: () => wordings(argument),
    rejects,
    rate: () => rate(overview, argument),
    calibration: () => calibration(overview, argument),
    disputes: () => disputes(overview),
  };
  show([]);
  await screens[name]?.();
}

addEventListener("hashchange", () => enqueue(route));
enqueue(route);

const { ideas, papers, smallJudge, shades } = JSON.parse(document.getElementById("data").textContent);
const COMPONENTS = ["motivation", "core_idea", "approach", "validation"];
// Okabe and Ito's colours. They repeat beyond eight papers, so a run also carries its paper's number.
const COLOURS = ["0 114 178", "230 159 0", "0 158 115", "204 121 167", "86 180 233", "213 94 0", "224 210 40", "110 110 110"];
const OPACITIES = [0.14, 0.28, 0.45, 0.62];
const selects = [...document.querySelectorAll("#ideas select")];
const [search, attributed, matches, list, article] = ["search", "attributed", "matches", "list", "idea"].map((id) =>
  document.getElementById(id),
);

// Children are nodes or strings, and `append` never parses a string as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

const spaced = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

const componentsOf = (idea) => (idea.response === null ? COMPONENTS : ["response"]);

function shade(node, position, level) {
  node.style.background = `rgb(${COLOURS[(position - 1) % COLOURS.length]} / ${OPACITIES[level - 1]})`;
  return node;
}

function run([text, position, level], idea) {
  if (!position) return text;
  const node = shade(element("span", `run shade-${level}`, text), position, level);
  node.dataset.paper = position;
  node.title = `${position}. ${papers[idea.papers[position - 1][0]].title} (at least ${shades[level - 1]} nats)`;
  return node;
}

function text(idea, name) {
  const runs = idea.shaded?.[name]?.map((part) => run(part, idea)) ?? [idea[name]];
  return [element("h4", "", spaced(name)), element("p", "", ...runs)];
}

function legend(idea) {
  const steps = shades.flatMap((least, index) => [shade(element("span", "swatch", `${least}`), 8, index + 1), " "]);
  const by = idea.attributions[0].proxy ? ` under the proxy ${idea.attributions[0].scorer}` : "";
  const lead = `Each token has the colour of the paper whose removal moves it most${by}. Shades begin at `;
  return element("p", "small legend", lead, ...steps, "nats; the darker two carry the paper's number.");
}

function heatCell(share, leads) {
  if (share === null) return element("td", "heat", "–");
  const cell = element("td", leads ? "heat leader" : "heat", `${Math.round(100 * share)}%`);
  // The darkest shade still carries dark text, so the numbers read the same at every share and in print.
  cell.style.background = `rgb(0 114 178 / ${0.65 * share})`;
  return cell;
}

function paperCell([place, reason], index, shaded) {
  const paper = papers[place];
  const facts = [paper.author, paper.year, paper.id, `chosen as: ${reason}`].filter(Boolean).join(" · ");
  const number = element("span", "swatch", `${index + 1}.`);
  const title = [shaded ? shade(number, index + 1, 4) : number, ` ${paper.title}${reason === "filler" ? " (filler)" : ""}`];
  const details = [element("p", "small", facts), element("p", "small", paper.abstract ?? "No abstract.")];
  return element("td", "", element("details", "", element("summary", "", ...title), ...details));
}

function paperTable(idea, attribution) {
  const columns = attribution ? componentsOf(idea) : [];
  const scorer = attribution?.proxy ? `the proxy ${attribution.scorer}, not the generator` : attribution?.scorer;
  const caption = attribution
    ? `Each paper's share of a component's attribution, scored by ${scorer}. The leading paper is boxed.`
    : "The papers in the prompt. This idea has no attribution.";
  const header = [element("th", "", "Paper"), ...columns.map((name) => element("th", "heat", spaced(name)))];
  const rows = idea.papers.map((given, index) => {
    const heat = columns.map((_, c) => heatCell(attribution.shares[c][index], attribution.leaders[c] === index + 1));
    return element("tr", "", paperCell(given, index, idea.shaded), ...heat);
  });
  const head = element("thead", "", element("tr", "", ...header));
  const doubts = ["Doubts about the leader", ...(attribution?.doubts ?? [])];
  const foot = element("tr", "small", ...doubts.map((doubt, c) => element("td", c ? "doubt" : "", doubt)));
  const doubted = attribution?.doubts.some(Boolean) ? element("tfoot", "", foot) : null;
  return element("table", "", element("caption", "", caption), head, element("tbody", "", ...rows), doubted);
}

function verdict({ judge, label, score, top, status, rationale }) {
  const value = score === null ? `unscored (${status})` : `${score.toFixed(2)} of ${top}`;
  return [element("h4", "", `${label}: ${value}`), element("p", "small", `Judged by ${judge}. `, rationale)];
}

function show(idea, button) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  const draw = `set ${idea.set}, sample ${idea.sample}${idea.top_up ? " (top-up)" : ""}`;
  const attributions = idea.attributions.length ? idea.attributions : [null];
  article.replaceChildren(
    element("h3", "", idea.title),
    element("p", "small", [idea.generator, idea.topic, idea.strategy, draw, idea.idea_id].join(" · ")),
    ...componentsOf(idea).flatMap((name) => text(idea, name)),
    ...(idea.shaded ? [legend(idea)] : []),
    ...(idea.papers.length ? attributions.map((attribution) => paperTable(idea, attribution)) : []),
    ...idea.scores.flatMap(verdict),
    ...(idea.scores.some((score) => score.small) ? [element("p", "warning", smallJudge)] : []),
  );
}

const entries = ideas.map((idea) => {
  const label = element("span", "small", `${idea.strategy} · set ${idea.set} · ${idea.generator}`);
  const button = element("button", "", idea.title, label);
  button.addEventListener("click", () => show(idea, button));
  const texts = [idea.title, ...componentsOf(idea).map((name) => idea[name]), ...idea.papers.map(([place]) => papers[place].title)];
  return { idea, button, item: element("li", "", button), text: texts.join("\n").toLowerCase() };
});

// An option's own value would have its white space collapsed, so choices are read back by index.
const options = selects.map((select) => [...new Set(ideas.map((idea) => idea[select.dataset.field]))]);
selects.forEach((select, index) => select.append(new Option("All"), ...options[index].map((value) => new Option(value))));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = (idea) =>
    selects.every(({ selectedIndex: at, dataset }, index) => at === 0 || idea[dataset.field] === options[index][at - 1]);
  const found = entries.filter(
    ({ idea, text }) =>
      chosen(idea) && (!attributed.checked || idea.attributions.length) && words.every((word) => text.includes(word)),
  );
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  matches.textContent = `${found.length.toLocaleString("en")} of ${ideas.length.toLocaleString("en")} shown`;
  list.replaceChildren(...found.map(({ item }) => item));
  if (found.length) show(found[0].idea, found[0].button);
  else article.replaceChildren(element("p", "small", "No idea matches."));
}

document.querySelector("#ideas .controls").addEventListener("input", filter);
filter();

// Text only ever enters the page as text nodes.
const RETRY_MS = 2000;
const PATIENCE_MS = 15000;

const byId = (id) => document.getElementById(id);
let rater = new URLSearchParams(location.search).get("rater");
let pages = [];
// The page on show, its place in `pages`, and the question that the keys answer.
let shown = null;
let at = 0;
let active = 0;
// Answers that the server has not yet confirmed, oldest first.
const unsaved = [];
// Keys wait here while a page loads, so that a fast typist's answers land on the page that they were meant for.
let turn = Promise.resolve();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function inTurn(action) {
  turn = turn.then(action).catch((error) => complain(`Cannot load the page: ${error.message}.`));
}

function complain(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
}

async function call(path, options) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("ideatrace does not answer; is `ideatrace rate` still running");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function sendUnsaved() {
  while (unsaved.length) {
    try {
      const headers = { "Content-Type": "application/json" };
      await call("/answer", { method: "POST", headers, body: JSON.stringify(unsaved[0]) });
      unsaved.shift();
      complain("");
      byId("saved").textContent = unsaved.length ? "Saving…" : "Saved";
      paint();
    } catch (error) {
      byId("saved").textContent = "Not saved";
      complain(`Not saved (${error.message}). Keep this tab open: it keeps trying.`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function give(index, value) {
  const question = shown.questions[index].name;
  pages[at].answers[question] = value;
  if (unsaved.push({ rater, code: shown.code, question, value }) === 1) {
    byId("saved").textContent = "Saving…";
    sendUnsaved();
  }
  activate((shown.scale || comparesCard(index)) && value !== null ? index + 1 : index);
}

const answerTo = (index) => pages[at].answers[shown.questions[index].name];
const isDone = (page) => Object.values(page.answers).every((value) => value !== null);
// One key gives a score where each has a last digit of its own.
const hasDigits = () => shown.scale[1] <= 9 || (shown.scale[1] === 10 && shown.scale[0] > 0);
const cardLetters = () => Object.keys(shown.cards);
const isSet = () => cardLetters().length > 0;
// After the promising cards, question n asks which of the n cards before it the next card repeats.
const comparesCard = (index) => isSet() && index > 0;
const lettersFor = (index) => (isSet() ? cardLetters().slice(0, index || undefined) : shown.papers.map(({ name }) => name));

function toggle(index, letter) {
  if (comparesCard(index)) return give(index, [letter]);
  const order = answerTo(index) ?? [];
  const changed = order.includes(letter) ? order.filter((other) => other !== letter) : [...order, letter];
  give(index, changed.length ? changed : null);
}

function activate(index) {
  active = Math.max(0, Math.min(index, shown.questions.length - 1));
  paint();
  const block = byId("questions").children[active];
  (block.querySelector("input") ?? block).focus({ preventScroll: true });
  if (getComputedStyle(block.closest("aside")).position === "sticky") block.scrollIntoView({ block: "nearest" });
}

function choices(index) {
  const choice = (label, value, onclick, title = "") => element("button", { value, title, onclick }, label);
  if (isSet()) {
    const letters = lettersFor(index).map((name) => choice(index ? `Same as ${name}` : name, name, () => toggle(index, name)));
    const none = choice(index ? "Distinct" : "None", "", () => give(index, []));
    return index ? [none, ...letters] : [...letters, none];
  }
  if (!shown.scale) {
    const letters = shown.papers.map(({ name, label }) => choice(name, name, () => toggle(index, name), label));
    return [...letters, choice("None", "", () => give(index, []), "No paper is related")];
  }
  const [min, max] = shown.scale;
  if (!hasDigits()) {
    const input = element("input", { type: "number", min, max, value: answerTo(index) ?? "" });
    input.ariaLabel = `${shown.questions[index].label}, from ${min} to ${max}`;
    input.onchange = () => input.reportValidity() && give(index, input.value === "" ? null : input.valueAsNumber);
    return [input, element("span", { className: "hint" }, `${min} to ${max}`)];
  }
  const scores = Array.from({ length: max - min + 1 }, (_, step) => min + step);
  return scores.map((score) => choice(score, score, () => give(index, score)));
}

function questionBlock({ name, label, text }, index) {
  const part = !shown.scale && shown.fields.find((field) => field.name === name);
  return element(
    "div",
    { className: "question", role: "group", ariaLabel: label, tabIndex: -1 },
    element("p", {}, element("strong", {}, label), text ? ": " : "\u2003", element("span", { className: part ? "order" : "hint" }, text)),
    part ? element("p", { className: "quoted" }, part.text) : "",
    element("div", { className: "choices" }, ...choices(index)),
  );
}

function drawPage() {
  const titled = (label, text) => [element("h3", {}, label), element("p", {}, text)];
  const title = shown.fields.find(({ name }) => name === "title");
  const card = ([letter, fields]) =>
    element(
      "section",
      { className: "card", id: `card-${letter}`, ariaLabel: `Card ${letter}` },
      element("div", { className: "letter" }, letter),
      element("div", { className: "marks" }),
      ...fields.flatMap(({ label, text }) => titled(label, text)),
    );
  byId("work").classList.toggle("sets", isSet());
  byId("material").replaceChildren(
    isSet() ? element("div", { className: "cards" }, ...Object.entries(shown.cards).map(card)) : element("div", { className: "kicker" }, shown.topic),
    title ? element("h1", {}, title.text) : "",
    ...shown.fields
      .filter((field) => field !== title)
      .map(({ name, label, text }) => element("div", { className: "field", id: name }, ...titled(label, text))),
    shown.papers.length ? element("h2", {}, shown.papers_are) : "",
    ...shown.papers.map(({ name, label, text }) =>
      element(
        "div",
        { className: "paper" },
        element("span", { className: "letter" }, name),
        element("div", {}, ...titled(label, text)),
      ),
    ),
  );
  const round = pages.filter((page) => page.task === shown.task);
  byId("place").textContent = `${isSet() ? "Set" : "Idea"} ${round.indexOf(pages[at]) + 1} of ${round.length}`;
  byId("task").textContent = shown.task;
  byId("wording").textContent = shown.wording;
  byId("questions").replaceChildren(...shown.questions.map(questionBlock));
  byId("back").disabled = at === 0;
  const answering = !shown.scale
    ? [["A B …", isSet() ? "mark a card" : "add or remove a paper"], ["0", isSet() ? "none, or distinct" : "none"]]
    : [[hasDigits() ? `${shown.scale[0]}–${Math.min(shown.scale[1], 9)}` : "0–9", "score"]];
  if (shown.scale?.[1] === 10 && hasDigits()) answering.push(["0", "ten"]);
  const keys = [...answering, ["Enter", "go on"], ["↑ ↓", "question"], ["← →", isSet() ? "set" : "idea"], ["⌫", "clear"], ["Space", "scroll"]];
  byId("keys").replaceChildren(...keys.flatMap(([key, use]) => [element("kbd", {}, key), `\u00a0${use}\u2003`]));
}

function paint() {
  for (const button of byId("rounds").children) {
    const round = pages.filter((page) => page.task === button.value);
    button.textContent = `${button.value} ${round.filter(isDone).length}/${round.length}`;
    button.ariaCurrent = button.value === shown?.task;
  }
  if (!shown) return paintEnd();
  shown.questions.forEach(({ name }, index) => {
    const block = byId("questions").children[index];
    const value = answerTo(index);
    const pressed = value === null ? [] : shown.scale ? [String(value)] : value.length ? value : [""];
    block.classList.toggle("active", index === active);
    block.classList.toggle("unsaved", unsaved.some((one) => one.code === shown.code && one.question === name));
    for (const button of block.querySelectorAll("button")) button.ariaPressed = pressed.includes(button.value);
    if (isSet()) return paintCard(index);
    if (shown.scale) return;
    block.querySelector(".order").textContent = value?.map((letter, rank) => `${rank + 1}. ${letter}`).join("\u2003") ?? "";
    byId(name).classList.toggle("active", index === active);
  });
}

function paintCard(index) {
  const letter = cardLetters()[index];
  const same = index ? answerTo(index) : null;
  const marks = [answerTo(0)?.includes(letter) && "Promising", same && (same.length ? `Same as ${same[0]}` : "Distinct")];
  byId(`card-${letter}`).querySelector(".marks").textContent = marks.filter(Boolean).join(" · ");
  byId(`card-${letter}`).classList.toggle("active", index > 0 && index === active);
}

function paintEnd() {
  const open = pages.filter((page) => !isDone(page)).length;
  byId("verdict").textContent = open ? "Nearly there" : unsaved.length ? "Still saving…" : "All done. Thank you!";
  byId("remaining").textContent = open
    ? `Answers are missing on ${open} of ${pages.length} pages.`
    : unsaved.length ? "Keep this tab open." : "Every answer is saved. You can close this tab.";
  byId("resume").textContent = open ? "Go to the first of them" : "Look through your answers";
}

async function go(place) {
  if (place < 0 || place > pages.length) return;
  shown = place < pages.length ? await call(`/page?${new URLSearchParams({ rater, code: pages[place].code })}`) : null;
  at = place;
  if (!unsaved.length) complain("");
  byId("work").hidden = !shown;
  byId("end").hidden = !!shown;
  scrollTo(0, 0);
  if (shown) {
    drawPage();
    activate(shown.questions.findIndex((_, index) => answerTo(index) === null));
  } else {
    paint();
    byId("verdict").focus();
  }
}

const firstOpen = (among) => pages.indexOf(among.find((page) => !isDone(page)) ?? among[0]);
const onwards = () => (active < shown.questions.length - 1 ? activate(active + 1) : go(at + 1));

function press(key) {
  if (key === "ArrowLeft" || key === "ArrowRight") return go(at + (key === "ArrowLeft" ? -1 : 1));
  if (!shown) return;
  if (key === "Enter") return onwards();
  if (key === "ArrowUp" || key === "ArrowDown") return activate(active + (key === "ArrowUp" ? -1 : 1));
  if (key === "Backspace" || key === "Delete") return answerTo(active) !== null && give(active, null);
  if (shown.scale) {
    const score = key === "0" && shown.scale[1] === 10 ? 10 : Number(key);
    if (hasDigits() && score >= shown.scale[0] && score <= shown.scale[1]) give(active, score);
  } else if (key === "0") give(active, []);
  else if (lettersFor(active).includes(key.toUpperCase())) toggle(active, key.toUpperCase());
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (shown && !target.closest("button, a") && [" ", "PageDown", "PageUp"].includes(key)) {
    // The focus is in the side panel, which the browser would scroll in place of the reading.
    event.preventDefault();
    return scrollBy(0, innerHeight * (key === "PageUp" || event.shiftKey ? -0.8 : 0.8));
  }
  if (!/^([a-z\d]|Arrow\w+|Enter|Backspace|Delete)$/i.test(key)) return;
  if (key === "Enter" && target.closest("button, a")) return;
  if (target.matches("input")) {
    const leaves = key === "Enter" || (target.value === "" && /^Arrow(Left|Right)$/.test(key));
    if (!leaves || !target.reportValidity()) return;
    target.blur();
  }
  event.preventDefault();
  if (!event.repeat) inTurn(() => press(key));
}

async function start() {
  try {
    if (rater !== null) ({ rater, pages } = await call(`/progress?${new URLSearchParams({ rater })}`));
  } catch (error) {
    complain(`Cannot start: ${error.message}.`);
  }
  if (!pages.length) {
    byId("welcome").hidden = false;
    return byId("name").focus();
  }
  byId("who").textContent = rater;
  for (const task of new Set(pages.map((page) => page.task))) {
    const onclick = () => inTurn(() => go(firstOpen(pages.filter((page) => page.task === task))));
    byId("rounds").append(element("button", { value: task, onclick }));
  }
  byId("back").onclick = () => inTurn(() => go(at - 1));
  byId("next").onclick = () => inTurn(() => go(at + 1));
  byId("resume").onclick = () => inTurn(() => go(firstOpen(pages)));
  byId("questions").addEventListener("focusin", ({ target }) => {
    active = [...byId("questions").children].indexOf(target.closest(".question"));
    // While a button is being pressed, repainting would move it from under the pointer.
    if (!target.matches("button:not(:focus-visible)")) paint();
  });
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => unsaved.length && event.preventDefault());
  await go(pages.every(isDone) ? pages.length : firstOpen(pages));
}

inTurn(start);

const bar = document.getElementById("go-on");
const [code, status] = [".command code", "[role=status]"].map((selector) => bar.querySelector(selector));
const more = code.textContent;
const groups = [...document.querySelectorAll("#shortlist .marks")];
// By an idea's id, since a list that begins anew gives its number to another idea.
const place = (group) => `ideatrace/${bar.dataset.study}/${group.dataset.idea}`;
const marks = new Map();

// A browser may deny storage to a local file.
function stored(use) {
  try {
    use(localStorage);
  } catch {
    status.textContent = "This browser does not keep the marks over a reload.";
  }
}

function show() {
  for (const group of groups) {
    group.closest("article").dataset.mark = marks.get(group) ?? "";
    for (const button of group.querySelectorAll("[aria-pressed]")) {
      button.setAttribute("aria-pressed", marks.get(group) === button.value);
    }
  }
  const options = ["like", "unlike"].flatMap((mark) => {
    const numbers = groups.filter((group) => marks.get(group) === mark).map((group) => group.dataset.number);
    return numbers.length ? [`--${mark}`, numbers.join(",")] : [];
  });
  code.textContent = [more, ...options].join(" ");
  bar.classList.toggle("marked", options.length > 0);
}

function load() {
  stored((storage) => groups.forEach((group) => marks.set(group, storage.getItem(place(group)))));
  show();
}

for (const group of groups) {
  for (const button of group.querySelectorAll("[aria-pressed]")) {
    button.addEventListener("click", () => {
      const mark = marks.get(group) === button.value ? null : button.value;
      marks.set(group, mark);
      stored((storage) => (mark ? storage.setItem(place(group), mark) : storage.removeItem(place(group))));
      show();
    });
  }
}

for (const button of document.querySelectorAll("#shortlist .command button")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

addEventListener("storage", load);
load();

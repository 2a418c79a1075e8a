const { figures, chartWarnings } = JSON.parse(document.getElementById("data").textContent);

function addChoice(controls, name, options) {
  const select = document.createElement("select");
  select.append(...options.map((option, index) => new Option(option, index)));
  if (options.length > 1) {
    const label = document.createElement("label");
    label.append(`${name} `, select);
    controls.append(label);
  }
  return () => options[select.selectedIndex];
}

function save(svg, title) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

async function mount(element, figure) {
  const controls = element.querySelector(".controls");
  const chart = element.querySelector(".chart");
  const choices = figure.choices.map((name, index) =>
    addChoice(controls, name, [...new Set(figure.variants.map((variant) => variant.chosen[index]))]),
  );
  const button = document.createElement("button");
  button.textContent = "Save SVG";
  controls.append(button);
  let drawn = null;
  let variant;

  async function draw() {
    drawn?.finalize();
    variant = figure.variants.find(({ chosen }) => chosen.every((value, index) => value === choices[index]()));
    button.disabled = !variant;
    if (!variant) {
      drawn = null;
      chart.textContent = "Nothing was measured for this choice.";
      return;
    }
    const rows = variant.rows.map((row) => Object.fromEntries(figure.columns.map((name, index) => [name, row[index]])));
    const spec = {
      ...figure.spec,
      title: { text: variant.title.match(/\S.{0,69}(?=\s|$)|\S+/gs), subtitle: [...variant.subtitle, ...chartWarnings] },
      datasets: { ...figure.spec.datasets, rows },
    };
    // `ast` interprets Vega's expressions; compiling them needs eval, which the page's policy forbids.
    drawn = await vegaEmbed(chart, spec, { renderer: "svg", actions: false, ast: true });
  }

  let queue = draw();
  controls.addEventListener("change", () => (queue = queue.then(draw)));
  button.addEventListener("click", () => queue.then(() => drawn.view.toSVG()).then((svg) => save(svg, variant.title)));
  await queue;
}

await Promise.all([...document.querySelectorAll("figure")].map((element, index) => mount(element, figures[index])));
document.body.dataset.charts = "drawn";

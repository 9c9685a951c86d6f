// The report of `schuss train`.

const METRIC_NAMES = { auc: "AUC", rmse: "RMSE", mae: "MAE", r2: "R²" };
const TONES = { converged: "good", flat: "bad", rising: "bad" };

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

function trainTiles({ rows, passes, seconds, verdict }) {
  const metrics = Object.entries(verdict.baseline ?? {}).map(([name, baseline]) => [
    METRIC_NAMES[name] ?? capitalised(name.replace("_", " ")),
    number(verdict[name]),
    `baseline ${number(name === "r2" && baseline !== null ? Math.round(baseline * 1000) / 1000 : baseline)}`,
  ]);
  const judged = verdict.rows > 0 ? [["Measured on", number(verdict.rows), verdict.measured_on]] : [];
  return tiles([
    ["Rows", number(rows), counted(passes, "pass", "passes")],
    ["Time", `${number(seconds, 3)} s`, "with reading"],
    ...judged,
    ...metrics,
  ]);
}

function unitSquare(datasets, diagonal, x, y) {
  const bounds = { min: 0, max: 1 };
  return plot([...datasets, guide(diagonal, { x: 0, y: 0 }, { x: 1, y: 1 })], axis(x, bounds), axis(y, bounds));
}

function rocCard({ roc, result }) {
  return chartCard("ROC curve", `The area under it is ${number(result.verdict.auc)}.`, () => {
    const style = { pointRadius: 0, fill: "origin", backgroundColor: faded(seriesColour(0), 0.1) };
    const model = line("Model", roc, seriesColour(0), style);
    return unitSquare([model], "Chance", "false positive rate", "true positive rate");
  });
}

function calibrationCard({ calibration, result }) {
  const claim = result.classes.length === 2 ? `“${shortened(result.classes[1], 30)}”` : "the likeliest class";
  return chartCard("Calibration", `How often ${claim} came true, by its predicted probability.`, () =>
    unitSquare([line("Model", calibration, seriesColour(0))], "Perfect", "predicted probability", "observed share"),
  );
}

function confusionCard({ confusion: { classes, counts } }) {
  const names = counts.map((_, k) => classes[k] ?? "all others");
  const heading = (name) => Object.assign(el("th", shortened(name, 16)), { title: name });
  const rows = counts.map((row, actual) => {
    const total = row.reduce((sum, count) => sum + count) || 1;
    const cells = row.map((count, predicted) => {
      const share = counts.length <= 4 && el("small", `${number((100 * count) / total, 3)}%`);
      const cell = el(actual === predicted ? "td.right" : "td.wrong", number(count), share);
      cell.style.setProperty("--share", count / total);
      return cell;
    });
    return el("tr", heading(names[actual]), cells);
  });
  const matrix = el("table.confusion", el("thead", el("tr", el("th"), names.map(heading))), el("tbody", rows));
  const node = card("Confusion", "Rows by actual class, down, and predicted class, across.", el("div.matrix", matrix));
  return counts.length > 6 ? wide(node) : node;
}

function residualsCard({ residuals }) {
  return chartCard("Residuals", "The label minus the prediction. A pattern is signal that the model misses.", () => {
    const dots = { label: "Rows", data: residuals, pointRadius: 2, borderWidth: 0 };
    const datasets = [
      { ...dots, backgroundColor: faded(seriesColour(0), 0.45) },
      { ...level("No error", 0, residuals.map((point) => point.x)), order: -1 },
    ];
    return plot(datasets, axis("prediction"), axis("residual"));
  });
}

/** Only a linear model has a weight, and so a sign, for each effect. */
function weightsCard({ weights }) {
  const isLinear = "weight" in weights[0];
  const names = weights.map((weight) => (weight.class ? `${weight.name} (${weight.class})` : weight.name));
  const caption = `By effect: how far a typical change in the feature moves the ${isLinear ? "score" : "first layer"}.`;
  const node = chartCard(isLinear ? "Strongest weights" : "Strongest features", caption, () => {
    const bars = {
      data: weights.map(({ weight = 1, effect }) => Math.sign(weight) * effect),
      backgroundColor: weights.map(({ weight = 1 }) => seriesColour(weight > 0 ? 0 : 1)),
      borderRadius: 3,
      maxBarThickness: 22,
    };
    const label = ({ dataIndex }) => ` weight ${number(weights[dataIndex].weight)} in the feature's own units`;
    const ticks = { autoSkip: false, color: colour("text"), callback: (index) => shortened(names[index], 22) };
    return {
      type: "bar",
      data: { labels: names, datasets: [bars] },
      options: {
        indexAxis: "y",
        scales: { x: axis("effect"), y: { ticks, grid: { display: false, drawBorder: false } } },
        plugins: { legend: { display: false }, tooltip: { callbacks: isLinear ? { label } : {} } },
      },
    };
  });
  node.frame.style.minHeight = `${60 + 19 * weights.length}px`;
  const forScreenReaders = names.map((name, i) => el("li", `${name}: ${number(weights[i].weight ?? weights[i].effect)}`));
  node.querySelector("canvas").append(el("ol", forScreenReaders));
  return node;
}

/** Of many classes, it draws the eight whose curves span the most. */
function curvesCard({ curves, result }) {
  let shown = curves[0];
  const configure = () => {
    const span = (heights) => Math.max(...heights) - Math.min(...heights);
    const outputs = shown.y.map((heights, k) => ({ heights, name: shown.y.length > 1 ? result.classes[k] : shown.name }));
    const widest = outputs.sort((a, b) => span(b.heights) - span(a.heights)).slice(0, 8);
    const datasets = widest.map(({ heights, name }, k) => {
      const points = heights.map((y, i) => ({ x: shown.x[i], y }));
      return line(shortened(name, 30), points, seriesColour(k));
    });
    const across = axis(shortened(shown.name, 60), { min: shown.x[0], max: shown.x.at(-1) });
    const unit = result.classes ? "score" : result.loss === "poisson" ? `log ${result.label}` : result.label;
    return plot([...datasets, level("Average", 0, shown.x)], across, axis(`added to ${shortened(unit, 40)}`));
  };
  const names = Object.fromEntries(curves.map((curve, i) => [i, shortened(curve.name, 24)]));
  const choice = switcher("Column", names, (i) => {
    shown = curves[i];
    node.draw();
  });
  choice.style.flexWrap = "wrap";
  const caption = "What each number adds to the prediction, all else being equal. The strongest comes first.";
  const node = chartCard("Curves", caption, configure, [choice]);
  return wide(node);
}

function modelCards(report) {
  return [
    report.roc.length > 0 && rocCard(report),
    report.calibration.length > 0 && calibrationCard(report),
    report.residuals.length > 0 && residualsCard(report),
    report.weights.length > 0 && weightsCard(report),
    report.curves.length > 0 && curvesCard(report),
    report.confusion.counts.length > 0 && confusionCard(report),
  ];
}

function trainPage(report) {
  const { result, trace } = report;
  const { state, finding, advice } = result.diagnosis;
  return [
    masthead(report, "Predicting"),
    banner(TONES[state] ?? "open", capitalised(state), finding, advice),
    trainTiles(result),
    trace.steps.length + trace.batches.length > 0 && convergenceCard(report),
    remarks(result),
    ...modelCards(report),
    columnsCard(result),
    commandCard(report),
  ];
}

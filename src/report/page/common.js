// The parts that the reports of all commands share.

function lossName(loss) {
  return { logistic: "log loss", softmax: "log loss", squared: "half squared error" }[loss] ?? `${loss} loss`;
}

function hasLikelihood(result) {
  return result.loss === "logistic" || result.loss === "softmax";
}

/** Offers a classifier's loss as average log likelihood, which is its negative. */
function likelihoodSwitcher(result, onSign) {
  const choices = { loss: "Loss", likelihood: "Log likelihood" };
  return hasLikelihood(result) ? [switcher("Measure", choices, (key) => onSign(key === "loss" ? 1 : -1))] : [];
}

function lossAxis(result, sign, values, options = {}) {
  const { min, max } = boundsOf(values);
  const bounds = sign > 0 || min === undefined ? { min, max } : { min: -max, max: -min };
  return axis(sign > 0 ? lossName(result.loss) : "average log likelihood", { ...bounds, ...options });
}

function masthead(report, title) {
  const { classes, loss } = report.result;
  const task =
    classes?.length === 2
      ? `“${classes[1]}” against “${classes[0]}”`
      : classes
        ? counted(classes.length, "class", "classes")
        : "an amount";
  return el(
    "header.masthead.wide",
    el("p.brand", el("b", "schuss"), ` ${report.kind}`),
    el("h1", title, " ", el("span.label", report.result.label)),
    el("p.caption", `${task}, with ${loss} loss`),
  );
}

/** `tone` is good, open or bad. */
function banner(tone, headline, finding, advice) {
  const remedy = advice && el("p.advice", withFlags(advice));
  return el(`section.banner.wide.${tone}`, el("h2", headline), el("p", finding), remedy);
}

/** Each item is a name, a value and perhaps a remark. */
function tiles(items) {
  const tile = ([name, value, remark]) =>
    el("div.tile", el("dt", name), el("dd", value, remark && el("small", remark)));
  return el("dl.tiles.wide", items.map(tile));
}

function remarks({ warnings, notes }) {
  const items = [...warnings.map((text) => el("li.warning", text)), ...notes.map((text) => el("li", text))];
  return items.length > 0 && wide(card("Warnings and notes", "", el("ul.remarks", items)));
}

function columnDetail({ levels, hashed, low, high }) {
  if (hashed) return levels > 0 ? `${number(levels)} by name, the rest hashed` : "hashed";
  if (levels > 0) return `${number(levels)} distinct`;
  const bounds = [low !== undefined && `at least ${number(low)}`, high !== undefined && `at most ${number(high)}`];
  return bounds.some(Boolean) ? `held to ${bounds.filter(Boolean).join(" and ")}` : "";
}

function columnsCard({ columns, format }) {
  const MOST = 2000;
  const cells = (column) => [column.name, el("span.pill", column.kind), columnDetail(column)];
  const rows = columns.slice(0, MOST).map(cells);
  const more = columns.length > MOST ? `, of which the first ${number(MOST)} are listed` : "";
  const caption = `${counted(columns.length, "column")} of ${format.toUpperCase()}, as they were understood${more}.`;
  return card("Columns", caption, table(["Name", "Kind", "Values"], rows));
}

function commandCard({ command, version, result }) {
  const chosen = (result.chosen ?? []).map((name) =>
    result.settings[name] === true ? `--${name}` : `--${name} ${result.settings[name]}`,
  );
  return card(
    "Repeat this run",
    `With schuss ${version}, in the same folder.`,
    el("pre.command", withFlags(command)),
    chosen.length > 0 && [el("h3", "What schuss chose"), el("p.flags", chosen.map((flag) => el("code", flag)))],
    result.stop_reason && [el("h3", "Why it stopped"), el("p", result.stop_reason)],
  );
}

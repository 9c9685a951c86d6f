// Builds the page for the kind of report in the data.

{
  const report = JSON.parse(document.getElementById("data").textContent);
  const page = { train: trainPage, curve: curvePage, compare: comparePage, tune: tunePage }[report.kind];
  document.title = `schuss ${report.kind}: ${report.result.label}`;
  document.getElementById("report").append(...page(report).filter(Boolean));
  drawFigures();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawFigures);
}

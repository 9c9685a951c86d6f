// Builds the page for the kind of report in the data.

{
  const report = JSON.parse(document.getElementById("data").textContent);
  const pages = { train: trainPage, curve: curvePage, compare: comparePage, tune: tunePage, serve: servePage };
  const page = pages[report.kind];
  document.title = `schuss ${report.kind}: ${report.result.label}`;
  document.getElementById("report").append(...page(report).filter(Boolean));
  drawFigures();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawFigures);
}

"use strict";

const MOST_AT_ONCE = 24; // Past this many, a plot is drawn when it comes near the screen.
const PRINT_SIZE = {width: 670, height: 250}, MOST_PRINTED_TEXT = 30000;
const COLORS = ["#0b62a4", "#d55e00", "#009e73", "#a3459b", "#c79100", "#56b4e9", "#7a5230", "#e0608e", "#5b6b7a", "#7fa800", "#4b3fbf", "#00a0a8"];
const BUTTONS = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]];

// Plotly reads tags in every label.
function asText(value) {
  return typeof value === "string" ? value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") : value;
}

// A reading between two gaps has no line to show it.
function markerSizes(values) {
  const sizes = values.map((value, k) => (value !== null && values[k - 1] == null && values[k + 1] == null ? 5 : 0));
  return sizes.some(Boolean) && sizes.length <= 2000 ? sizes : null;
}

function traceOf(curve, index) {
  const isMeasured = curve.style === "measured", color = isMeasured ? "#222" : COLORS[index % COLORS.length];
  const sizes = markerSizes(curve.y), isShort = curve.x.length <= 100;
  const hasMarkers = curve.style === "line" ? curve.x.length <= 12 : isShort;
  return {
    type: "scatter",
    name: asText(curve.name),
    x: curve.x.map(asText),
    y: curve.y,
    mode: isMeasured && isShort ? "markers" : hasMarkers || sizes ? "lines+markers" : "lines",
    line: {color, width: isMeasured ? 1 : 1.7, simplify: false},
    marker: {color, size: hasMarkers ? 6 : sizes ?? 0, opacity: 1, line: {width: 0}, symbol: isMeasured && isShort ? "circle-open" : "circle"},
    error_y: {visible: Boolean(curve.errors) && curve.x.length <= 500, array: curve.errors, thickness: 1, width: 2},
    hoverlabel: {namelength: -1},
    legendrank: index,
  };
}

function axisOf(chart, name) {
  const isNamed = name === "x" && typeof chart.curves[0].x[0] === "string";
  return {
    title: {text: asText(chart[name]), standoff: 8},
    type: isNamed ? "category" : chart.logarithmic.includes(name) ? "log" : "linear",
    automargin: true, showline: true, ticks: "outside", exponentformat: "power", hoverformat: ".10~g",
    gridcolor: "#e9edf1", linecolor: "#8895a2", tickcolor: "#8895a2", zerolinecolor: "#c5ced6",
  };
}

function draw(element) {
  if (element.data) return;
  const chart = JSON.parse(element.nextElementSibling.textContent);
  const layout = {
    xaxis: axisOf(chart, "x"),
    yaxis: axisOf(chart, "y"),
    margin: {l: 70, r: 12, t: chart.curves.length > 1 ? 50 : 28, b: 44},
    font: {family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1c2733"},
    showlegend: chart.curves.length > 1,
    legend: {orientation: "h", x: 0, y: 1, yanchor: "bottom"},
    hovermode: "x",
    hoverdistance: -1,
  };
  const traces = chart.curves.map(traceOf).reverse(); // The first lies on top.
  Plotly.newPlot(element, traces, layout, {displaylogo: false, modeBarButtons: BUTTONS, responsive: true});
}

function shownCharts() {
  return [...document.querySelectorAll("article:not([hidden]) .chart")];
}

const observer = new IntersectionObserver((entries) => {
  for (const {target, isIntersecting} of entries) if (isIntersecting) draw(target);
}, {rootMargin: "600px"});

function drawShown() {
  const charts = shownCharts();
  observer.disconnect();
  for (const element of charts) charts.length <= MOST_AT_ONCE ? draw(element) : observer.observe(element);
}

// Thousands of probes would stall the browser, so they are shown a page at a time.
function setUpFinder(finder) {
  const probes = [...document.querySelectorAll(".probe")], size = Number(finder.dataset.size);
  const names = probes.map((probe) => probe.querySelector("h3").textContent.toLowerCase());
  const input = finder.querySelector("input"), [back, forward] = finder.querySelectorAll("button");
  let first = 0;

  function show(start) {
    const wanted = input.value.toLowerCase(), found = probes.filter((_, k) => names[k].includes(wanted));
    const page = new Set(found.slice(start, start + size));
    for (const probe of probes) probe.toggleAttribute("hidden", !page.has(probe));
    first = start;
    back.disabled = first === 0;
    forward.disabled = first + size >= found.length;
    finder.querySelector("output").value = page.size ? `Probes ${first + 1} to ${first + page.size} of ${found.length}` : "No probe fits";
    drawShown();
  }

  input.addEventListener("input", () => show(0));
  back.addEventListener("click", () => show(first - size));
  forward.addEventListener("click", () => show(first + size));
  show(0);
}

const finder = document.querySelector("#finder");
if (finder) setUpFinder(finder);
else drawShown();

addEventListener("beforeprint", () => {
  for (const element of shownCharts()) {
    draw(element);
    Plotly.relayout(element, PRINT_SIZE);
  }
  for (const details of document.querySelectorAll("details")) details.open ||= details.textContent.length < MOST_PRINTED_TEXT;
});

addEventListener("afterprint", () => {
  for (const element of shownCharts()) Plotly.relayout(element, {width: null, height: null, autosize: true});
});

for (const button of document.querySelectorAll(".save")) {
  button.addEventListener("click", () => {
    const text = button.closest("details").querySelector("pre").textContent;
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], {type: "application/json"}));
    link.download = "scenario.json";
    link.click();
  });
}

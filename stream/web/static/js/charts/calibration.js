import { percent } from "../format.js";
import { html, useMemo } from "../ui.js";
import { Chart, axis, colour, dot } from "./chart.js";

const percentAxis = (label) =>
  axis({
    label,
    size: label === "Forecast" ? 24 : 42,
    labelSize: 16,
    splits: () => [0, 0.25, 0.5, 0.75, 1],
    values: (_, splits) => splits.map(percent),
  });

function drawBins(plot) {
  const [forecast, , happened, counts] = plot.data;
  const largest = Math.max(...counts);
  counts.forEach((count, index) => {
    const radius = 3 + 6 * Math.sqrt(count / largest);
    if (count)
      dot(plot, {
        x: forecast[index],
        y: happened[index],
        radius,
        fill: colour("home"),
        stroke: colour("surface"),
      });
  });
}

const options = () => ({
  padding: [10, 16, 0, 0],
  scales: { x: { time: false, range: [0, 1] }, y: { range: [0, 1] } },
  axes: [percentAxis("Forecast"), percentAxis("Happened")],
  series: [
    {},
    { stroke: () => colour("muted"), dash: [4, 4], points: { show: false } },
    { show: false },
    { show: false },
  ],
  cursor: { show: false },
  hooks: { draw: [drawBins] },
});

export function CalibrationChart({ bins }) {
  const data = useMemo(() => {
    // Two empty bins carry the diagonal into the corners.
    const all = [{ mean_forecast: 0, forecasts: 0 }, ...bins, { mean_forecast: 1, forecasts: 0 }];
    return ["mean_forecast", "mean_forecast", "frequency", "forecasts"].map((field) =>
      all.map((bin) => bin[field]),
    );
  }, [bins]);
  const label = bins
    .map((bin) => `forecast ${percent(bin.mean_forecast)}, happened ${percent(bin.frequency)}`)
    .join("; ");
  return html`<${Chart} kind="calibration" label=${label} options=${options} data=${data} />`;
}

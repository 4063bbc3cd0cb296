import { useApi } from "../api.js";
import { CalibrationChart } from "../charts/calibration.js";
import { count, percent } from "../format.js";
import { html } from "../ui.js";
import { Empty, Facts, Panel } from "./parts.js";

export function Calibration({ league }) {
  const { data } = useApi("calibration", { league: league.league }, league.version);
  if (!data?.scores) {
    return html`<${Panel} id="calibration" title="Calibration"><${Empty}>No forecast has been scored yet.<//><//>`;
  }
  const facts = {
    "Log loss": data.scores.log_loss.toFixed(3),
    "Brier score": data.scores.brier.toFixed(3),
    "Picked right": percent(data.scores.accuracy),
  };
  return html`
    <${Panel} id="calibration" title="Calibration" hint="latest ${count(data.scores.matches)} results">
      <${Facts} facts=${facts} />
      <${CalibrationChart} bins=${data.bins} />
      <p class="note">On the diagonal, outcomes happen as often as forecast. Larger dots hold more forecasts.</p>
    <//>
  `;
}

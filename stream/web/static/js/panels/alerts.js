import { capital } from "../format.js";
import { html } from "../ui.js";
import { Empty, Panel } from "./parts.js";

function withoutRule({ rule, message }) {
  const heading = `${capital(rule)}: `;
  return message.startsWith(heading) ? message.slice(heading.length) : message;
}

export const Alerts = ({ league }) => html`
  <${Panel} id="alerts" title="Alerts" hint="newest first" csv=${["alerts", { league: league.league }]}>
    <div class="scroll" role="log" aria-labelledby="alerts-title" tabindex="0">
      ${
        league.alerts.length
          ? league.alerts.map(
              (alert) => html`
              <p key="${alert.alert_id} ${alert.state}" class="alert ${alert.state}">
                <span class="rule">${capital(alert.rule)}${alert.state === "retracted" && " · retracted"}</span>
                <span class="message">${withoutRule(alert)}</span>
              </p>
            `,
            )
          : html`<${Empty}>Nothing to report.<//>`
      }
    </div>
  <//>
`;

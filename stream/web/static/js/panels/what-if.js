import { useApi } from "../api.js";
import { percent } from "../format.js";
import { html, useState } from "../ui.js";
import { Chances, Empty, Facts, Panel } from "./parts.js";

export function WhatIf({ league }) {
  const teams = league.ratings.map(({ team }) => team);
  const [chosen, setChosen] = useState({ neutral: false });
  const match = { home: teams[0], away: teams[1], ...chosen };
  const { data, error } = useApi(
    "forecast",
    teams.length > 1 && { league: league.league, ...match },
    league.version,
  );
  const picker = (side, label) => html`
    <label>
      <span class="key ${side}">${label}</span>
      <select value=${match[side]} onChange=${(event) => setChosen({ ...match, [side]: event.target.value })}>
        ${[...new Set([...teams, match[side]])].sort().map((team) => html`<option key=${team} value=${team}>${team}</option>`)}
      </select>
    </label>
  `;
  const setVenue = (event) => setChosen({ ...match, neutral: event.target.checked });
  return html`
    <${Panel} id="what-if" title="What if they met now?">
      ${
        teams.length > 1
          ? html`
            <div class="pickers">
              ${picker("home", "Home")} ${picker("away", "Away")}
              <label class="check"><input type="checkbox" checked=${match.neutral} onChange=${setVenue} /> Neutral venue</label>
            </div>
            ${data ? html`<${Outlook} forecast=${data} />` : html`<${Empty}>${error}<//>`}
          `
          : html`<${Empty}>This needs two rated teams.<//>`
      }
    <//>
  `;
}

function Outlook({ forecast }) {
  const { expected_home_score: home, expected_away_score: away, expected_margin: margin, totals } = forecast;
  const facts = { "Home margin": `${margin < 0 ? "−" : "+"}${Math.abs(margin).toFixed(1)}` };
  if (home != null) facts["Expected score"] = `${home.toFixed(1)}–${away.toFixed(1)}`;
  if (totals?.["2.5"] != null) facts["Over 2.5"] = percent(totals["2.5"]);
  const scorelines = forecast.scorelines?.slice(0, 5) ?? [];
  return html`
    <${Chances} chances=${forecast} />
    <${Facts} facts=${facts} />
    <ol class="scorelines" aria-label="Likeliest scores">
      ${scorelines.map(
        (line) => html`
          <li>
            <b>${line.home}–${line.away}</b>
            <div><span style=${{ width: `${(100 * line.p) / scorelines[0].p}%` }}></span></div>
            ${percent(line.p)}
          </li>
        `,
      )}
    </ol>
  `;
}

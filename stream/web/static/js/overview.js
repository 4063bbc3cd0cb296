import { useApi } from "./api.js";
import { Alerts } from "./panels/alerts.js";
import { Calibration } from "./panels/calibration.js";
import { LiveMatches } from "./panels/live.js";
import { Fixtures, Results } from "./panels/match-lists.js";
import { SeasonOdds } from "./panels/odds.js";
import { Ratings } from "./panels/ratings.js";
import { WhatIf } from "./panels/what-if.js";
import { html } from "./ui.js";

const ROWS = 9;
const SECTIONS = { alerts: "Alerts", fixtures: "Fixtures", results: "Results", ratings: "Ratings" };

export function Overview({ league }) {
  const query = { league: league.league };
  const listed = useApi("matches", { ...query, stage: "upcoming", limit: 2 * ROWS }, league.version).data;
  const fixtures = league.fixtures(listed).slice(0, ROWS);
  const results = league.past.slice(0, ROWS).map(({ forecast }) => forecast);
  return html`
    <h1 class="unseen">${league.league}</h1>
    <nav class="choices jumps" aria-label="Sections">
      ${Object.entries(SECTIONS).map(
        ([id, name]) =>
          html`<button onClick=${() => document.getElementById(id).scrollIntoView()}>${name}</button>`,
      )}
    </nav>
    <div class="desk">
      <div class="wide">
        <${LiveMatches} league=${league} />
        <div class="pair">
          <${Fixtures} matches=${fixtures} download=${{ ...query, stage: "upcoming" }} />
          <${Results} matches=${results} download=${{ ...query, stage: "past" }} />
          <${Calibration} league=${league} />
          <${WhatIf} league=${league} />
        </div>
      </div>
      <div class="narrow">
        <${Alerts} league=${league} />
        <${Ratings} league=${league} />
        <${SeasonOdds} league=${league} />
      </div>
    </div>
  `;
}

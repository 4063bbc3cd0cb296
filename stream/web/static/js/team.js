import { useApi } from "./api.js";
import { RatingChart } from "./charts/rating.js";
import { count, date, members } from "./format.js";
import { Fixtures, Results } from "./panels/match-lists.js";
import { Empty, Facts, Movement, Panel } from "./panels/parts.js";
import { link } from "./route.js";
import { html, useState } from "./ui.js";

const SPANS = { "1 year": 1, "5 years": 5, All: Infinity };

export function TeamPage({ league, team }) {
  const query = { league: league.league, team };
  const { data: detail, error } = useApi("team", query, league.version);
  const playing = league.live
    .map(({ forecast }) => forecast)
    .filter(({ home, away }) => [...members(home), ...members(away)].includes(team));
  return html`
    <div class="team">
      <a class="back" href=${link({ league: league.league })}>← All of <bdi>${league.league}</bdi></a>
      <h1>${team}</h1>
      ${
        detail
          ? html`
            <${Summary} ...${detail} />
            <${History} query=${query} detail=${detail} />
            <div class="pair">
              <${Fixtures} matches=${[...playing, ...detail.upcoming]} />
              <${Results} matches=${detail.past} />
            </div>
          `
          : html`<${Empty}>${error ?? "Loading…"}<//>`
      }
    </div>
  `;
}

function Summary({ rank, standing }) {
  const spread = standing.sd != null && html`<small> ±${Math.round(standing.sd)}</small>`;
  const facts = {
    Rank: count(rank),
    Rating: html`${Math.round(standing.rating)}${spread}`,
    "Last change": html`<${Movement} change=${standing.change} />`,
    Matches: count(standing.matches),
    "Last match": standing.time && date(standing.time),
  };
  return html`<div class="panel"><${Facts} facts=${facts} /></div>`;
}

function History({ query, detail }) {
  const [span, setSpan] = useState("All");
  const { data, error } = useApi("history", query, `${detail.standing.rating} ${detail.standing.matches}`);
  const points = data?.points ?? detail.ratings;
  const buttons = html`
    <div class="choices" role="group" aria-label="Period">
      ${Object.keys(SPANS).map(
        (name) => html`<button aria-pressed=${name === span} onClick=${() => setSpan(name)}>${name}</button>`,
      )}
    </div>
  `;
  return html`
    <${Panel} id="history" title="Rating over time" hint=${!data && !error && "smoothing…"} tools=${buttons} csv=${data && ["history", query]}>
      <${RatingChart} points=${points} years=${SPANS[span]} team=${query.team} />
      <p class="note">
        The live rating is what was known after each match. The smoothed one also uses later matches. Bands span
        one standard deviation either way. ${error && `Only recent live ratings are shown: ${error}`}
        ${data?.smoothing?.converged === false && " The smoother did not converge, so its curve is approximate."}
      </p>
    <//>
  `;
}

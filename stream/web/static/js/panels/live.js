import { useApi } from "../api.js";
import { WinChart } from "../charts/win.js";
import { clock, ending, percent, score, sideName, when } from "../format.js";
import { incidents } from "../incidents.js";
import { html, useMemo, useState } from "../ui.js";
import { Empty, Side } from "./parts.js";

const WALL = 9; // Finished matches fill the places that live ones leave, so the page keeps its shape.
const KINDS = { goal: "Goal", disallowed: "Disallowed goal", red: "Red card" };

export function LiveMatches({ league }) {
  const finished = league.past.filter(({ curve }) => curve.length);
  const cards = [...league.live.toReversed(), ...finished.slice(0, Math.max(0, WALL - league.live.length))];
  const sport = cards[0]?.forecast.sport;
  const timing = useApi(
    "timing",
    cards.length > 0 && { league: league.league, ...(sport && { sport }) },
  ).data;
  return html`
    <section id="live" aria-labelledby="live-title">
      <header>
        <h2 id="live-title">In play</h2>
        <span class="hint">${league.live.length} live</span>
        <span class="legend" aria-hidden="true">
          <span class="key home">Home</span><span class="key draw">Draw</span><span class="key away">Away</span>
        </span>
      </header>
      ${
        cards.length
          ? html`<div class="wall">
            ${cards.map((match) => html`<${Card} key=${match.forecast.match_id} ...${match} timing=${timing} />`)}
          </div>`
          : html`<div class="panel"><${Empty}>No match is in play.<//></div>`
      }
    </section>
  `;
}

function Card({ forecast, curve, timing }) {
  const [pointed, setPointed] = useState(null);
  const events = useMemo(() => incidents(curve), [curve]);
  const live = forecast.status === "live";
  const shown = curve[pointed] ?? forecast;
  const running = live || shown !== forecast;
  const chances = running ? shown : (forecast.prematch ?? shown);
  const label = `Win probability through ${sideName(forecast.home)} against ${sideName(forecast.away)}`;
  const aside = live
    ? forecast.horizon === "going_through" && "To go through"
    : !running && "Pre-match chances";
  return html`
    <article class="panel card ${live ? "playing" : "over"}" data-match=${forecast.match_id}>
      <div class="line meta">
        <span class="clock">${running ? clock(shown, timing) || "Live" : ending(forecast)}</span>
        <span class="name">${aside || when(forecast.time)}</span>
        ${chances.p_draw > 0.001 && html`<span>Draw <b>${percent(chances.p_draw)}</b></span>`}
      </div>
      ${["home", "away"].map(
        (side) => html`
          <div class="line side ${side} ${forecast.winner === side ? "winner" : ""}">
            <span class="name key ${side}"><${Side} league=${forecast.league} side=${forecast[side]} /></span>
            ${
              shown[`${side}_red`] > 0 &&
              html`<span class="sent-off" role="img" aria-label="${shown[`${side}_red`]} sent off">
              ${shown[`${side}_red`] > 1 && shown[`${side}_red`]}
            </span>`
            }
            <span class="chance">${percent(chances[`p_${side}`])}</span>
            <span class="score" key=${forecast[`${side}_score`]}>${shown[`${side}_score`] ?? "–"}</span>
          </div>
        `,
      )}
      <${WinChart} curve=${curve} events=${events} label=${label} onPoint=${setPointed} />
      <ol class="incidents">
        ${events.toReversed().map(
          ({ kind, side, index }) => html`
            <li class="${kind} ${side}" title="${KINDS[kind]}, ${sideName(forecast[side])}, ${score(curve[index])}">
              <span class="unseen">${KINDS[kind]}, ${side}: </span>${clock(curve[index], timing) || score(curve[index])}
            </li>
          `,
        )}
      </ol>
    </article>
  `;
}

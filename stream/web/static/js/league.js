// One league as the stream describes it. It is bounded, so the page can stay open for ever.

const MOST = { ratings: 200, live: 100, upcoming: 50, past: 20, alerts: 50, curve: 2000 };

const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const earliestFirst = (a, b) => compare(a.time, b.time) || compare(a.match_id, b.match_id);
const latestFirst = (a, b) => earliestFirst(b.forecast, a.forecast);

/** Adds to a sorted list, dropping its last item if it is then too long. */
function insert(list, item, order, most) {
  const place = list.findIndex((other) => order(item, other) < 0);
  list.splice(place < 0 ? list.length : place, 0, item);
  list.length = Math.min(list.length, most);
}

function remove(list, matches) {
  const place = list.findIndex(matches);
  return place < 0 ? undefined : list.splice(place, 1)[0];
}

export class League {
  constructor(overview, version) {
    Object.assign(this, overview);
    /** Moves when ratings, fixtures or results do: the cue to ask the API again. */
    this.version = version;
  }

  forecast(forecast) {
    const same = (match) => (match.forecast ?? match).match_id === forecast.match_id;
    const curve = (remove(this.live, same) ?? remove(this.past, same))?.curve ?? [];
    const wasFixture = remove(this.upcoming, same);
    if (wasFixture || forecast.status !== "live") this.version += 1;
    if (forecast.status === "live") {
      const kept = curve.length < MOST.curve ? curve : curve.filter((_, index) => index % 2 === 0);
      insert(this.live, { forecast, curve: [...kept, forecast] }, latestFirst, MOST.live);
    } else if (forecast.status === "scheduled") {
      insert(this.upcoming, forecast, earliestFirst, MOST.upcoming);
    } else {
      insert(this.past, { forecast, curve }, latestFirst, MOST.past);
    }
  }

  /** The fixtures to show, given the API's list, which reaches further ahead but may be seconds old. */
  fixtures(listed = []) {
    const known = [...this.upcoming, ...this.live, ...this.past];
    const ids = new Set(known.map((match) => (match.forecast ?? match).match_id));
    return [...this.upcoming, ...listed.filter(({ match_id }) => !ids.has(match_id))].sort(earliestFirst);
  }

  rating(standing) {
    this.version += 1;
    remove(this.ratings, ({ team }) => team === standing.team);
    const bestFirst = (a, b) => b.rating - a.rating || compare(a.team, b.team);
    if (standing.matches) insert(this.ratings, standing, bestFirst, MOST.ratings);
  }

  alert(alert) {
    remove(this.alerts, ({ alert_id }) => alert_id === alert.alert_id);
    insert(this.alerts, alert, () => -1, MOST.alerts);
  }
}

import { apiUrl } from "./api.js";
import { League } from "./league.js";
import { useEffect, useState } from "./ui.js";

const DRAW_MS = 100;
const SILENCE_MS = 8000; // The server sends a status every two seconds.

class Feed {
  league = null;
  status = null;
  online = null;
  /** Goes up each time the connection is lost. */
  failures = 0;

  constructor(name, onChange) {
    this.name = name;
    this.onChange = onChange;
    this.open();
  }

  open() {
    this.source = new EventSource(apiUrl("stream", this.name ? { league: this.name } : {}));
    this.source.onerror = () => this.fail();
    this.listen("status", (status) => (this.status = status));
    this.expectNews();
    if (!this.name) return;
    this.listen(
      "snapshot",
      ({ leagues }) => (this.league = new League(leagues[0], (this.league?.version ?? 0) + 1)),
    );
    for (const change of ["forecast", "rating", "alert"])
      this.listen(change, (data) => this.league[change](data));
  }

  listen(event, apply) {
    this.source.addEventListener(event, ({ data }) => {
      apply(JSON.parse(data));
      this.online = true;
      this.expectNews();
      this.changed();
    });
  }

  // EventSource resumes by itself after a broken connection, but not after an HTTP error or silence.
  expectNews() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => {
      this.source.close();
      this.fail();
      this.open();
    }, SILENCE_MS);
  }

  fail() {
    this.online = false;
    this.failures += 1;
    this.changed();
  }

  changed() {
    this.drawing ??= setTimeout(() => {
      this.drawing = null;
      this.onChange();
    }, DRAW_MS);
  }

  close() {
    this.source.close();
    clearTimeout(this.watchdog);
    clearTimeout(this.drawing);
  }
}

/** Follows one league or, given none, only the server's status. */
export function useFeed(name) {
  const [state, setState] = useState({});
  useEffect(() => {
    const feed = new Feed(name, () => setState({ ...feed }));
    return () => feed.close();
  }, [name]);
  return state.name === name ? state : {};
}

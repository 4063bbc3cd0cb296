const KICK_OFF = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const thisYear = new Intl.DateTimeFormat(undefined, { ...KICK_OFF, weekday: "short" });
const otherYear = new Intl.DateTimeFormat(undefined, { ...KICK_OFF, year: "numeric" });
// A time at midnight UTC was given as a plain date, which no time zone should shift.
const dayOnly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const date = (time) => dayOnly.format(new Date(time));
export const count = (number) => number.toLocaleString();

export function when(time) {
  if (time.endsWith("T00:00:00Z")) return date(time);
  const moment = new Date(time);
  return (moment.getFullYear() === new Date().getFullYear() ? thisYear : otherYear).format(moment);
}

export function percent(chance) {
  if (chance > 0 && chance < 0.005) return "<1%";
  if (chance < 1 && chance >= 0.995) return ">99%";
  return `${Math.round(100 * chance)}%`;
}

export function age(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** "67′" in a sport that counts minutes through the match, and otherwise "P3 07:30". */
export function clock({ period, clock: seconds }, timing) {
  if (seconds == null) return period == null ? "" : `P${period}`;
  const minutes = Math.floor(seconds / 60);
  const halves = timing?.periods === 2 && timing.clock === "within_period";
  if (halves && period != null && period <= 2 + timing.overtime_periods) {
    const { minutes: half, overtime_minutes: extra } = timing;
    const [before, length] =
      period <= 2 ? [(period - 1) * half, half] : [2 * half + (period - 3) * extra, extra];
    return minutes > length ? `${before + length}+${minutes - length}′` : `${before + minutes}′`;
  }
  const time = `${minutes}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  return period == null ? time : `P${period} ${time}`;
}

export const members = (side) => (typeof side === "string" ? [side] : Object.keys(side));
export const sideName = (side) => members(side).join(" + ");
export const score = (match) => (match.home_score == null ? "" : `${match.home_score}–${match.away_score}`);

const FINISHES = {
  extra_time: "After extra time",
  shootout: "Shoot-out",
  retired: "Retired",
  walkover: "Walkover",
  awarded: "Awarded",
};

export const capital = (words) => words[0].toUpperCase() + words.slice(1).replaceAll("_", " ");
export const ending = (match) =>
  match.status === "finished" ? (FINISHES[match.finish] ?? "Final") : capital(match.status);

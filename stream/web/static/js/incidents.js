const MOST_GOALS = 20; // In a high-scoring sport every score would be a mark, and none would stand out.

/** The goals and red cards that a curve's scores imply. A goal that was taken back stays, as disallowed. */
export function incidents(curve) {
  const found = [];
  for (const side of ["home", "away"]) {
    const goals = [];
    let score = curve[0]?.[`${side}_score`];
    curve.forEach((point, index) => {
      const now = point[`${side}_score`] ?? score;
      if (now > score) goals.push({ kind: "goal", side, index, score: now });
      for (const goal of now < score ? goals : []) if (goal.score > now) goal.kind = "disallowed";
      if (index && point[`${side}_red`] > (curve[index - 1][`${side}_red`] ?? 0))
        found.push({ kind: "red", side, index });
      score = now;
    });
    if (score > MOST_GOALS) return [];
    found.push(...goals);
  }
  return found.sort((a, b) => a.index - b.index);
}

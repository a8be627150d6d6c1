// Wording and numbers, as in the rest of the report.

/** Fills in a phrase of the catalogue: `{name}` is a value, and `{name|one|many}` a word that agrees with it. */
function say(key, values = {}) {
  return index.words[key].replace(/\{(\w+)(?:\|([^|}]*)\|([^}]*))?\}/g, (_, name, one, many) => {
    if (one === undefined) return values[name];
    return String(values[name]) === "1" ? one : many;
  });
}

const UNKNOWN = "–";
const whole = (value) => Math.round(value).toLocaleString("en-US");
// 249 tests of 250 must not read as all of them.
const percent = (value) =>
  `${(100 * value).toFixed((value > 0 && value < 0.01) || (value > 0.99 && value < 1) ? 1 : 0)}%`;
const dollars = (value) => `$${value > 0 && value < 0.1 ? value.toPrecision(2) : value.toFixed(2)}`;

const WORDINGS = { rate: percent, count: whole, tokens: whole, dollars, seconds: (it) => it.toFixed(1) };

/** The metrics that are shown of every episode, in order. */
const FIGURES = [
  "target_pass_rate",
  "steps",
  "drift_count",
  "drift_rate",
  "invalid_step_rate",
  "corrections",
  "plan_corrections",
  "total_tokens",
  "cost_usd",
  "seconds",
];

function figure(episode, name) {
  if (episode[name] === null) return UNKNOWN;
  const estimated = episode.tokens_estimated && ["total_tokens", "cost_usd"].includes(name) && episode[name];
  return (estimated ? "≈" : "") + WORDINGS[SCALES.get(name)](episode[name]);
}

function outcomeOf(episode) {
  if (episode.completed === null) return episode.status === "error" ? "error" : "unknown";
  return episode.completed ? "completed" : "failed";
}

function outcomePill(episode) {
  const outcome = outcomeOf(episode);
  return el(`span.pill.${outcome}`, say(`outcome.${outcome}`));
}

/** Suites, sizes, roles and phases have translations, but a trace may hold one that this build doesn't know. */
function nameOf(kind, name) {
  return index.words[`${kind}.${name}`] ?? name;
}

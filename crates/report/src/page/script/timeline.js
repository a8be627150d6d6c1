// An episode's story: its turns, steps and plans, in order.

const ENTRY_VIEWS = {
  turn: turnView,
  step: stepView,
  changes: changesView,
  plan: planView,
  mark: markView,
  progress: progressView,
  stage: stageView,
  stage_end: stageEndView,
  phase: ({ phase, guess }) =>
    el(
      "div.milestone",
      el(
        "strong",
        say(guess ? "view.phase_guessed" : "view.phase_entered", { phase: nameOf("suite", phase) }),
      ),
    ),
  memory: ({ lessons }) => el("div.milestone", el("strong", say("view.lessons")), bulletList(lessons)),
};

function entryViews(entries, pane) {
  return entries.map((entry) => ENTRY_VIEWS[entry.entry](entry, pane));
}

function stageView(stage, pane) {
  const title = say("view.stage", { stage: stage.number, suite: nameOf("suite", stage.suite) });
  const files = stage.diffs.length + stage.more_files;
  return pane.anchor(
    `stage-${stage.number}`,
    el(
      "article.turn",
      el("header", pane.link("a.self", `stage-${stage.number}`, {}, title)),
      excerpt("p.prose", stage.prompt),
      files > 0 && disclosure(say("view.stage_setup", { files }), () => diffViews(stage, [])),
    ),
  );
}

function stageEndView({ number, stop, grade }, pane) {
  const outcome = !grade ? "unknown" : grade.completed ? "completed" : "failed";
  return el(
    `div.grade.${outcome}`,
    el("strong", say("view.stage_end", { stage: number, outcome: say(`outcome.${outcome}`) })),
    stop.status !== "finished" &&
      el("p", say(`status.${stop.status}`), stop.reason && ` · ${translated(stop.reason)}`),
    stop.answer && excerpt("p.prose", stop.answer),
    pane.checkViews(grade, number),
  );
}

function progressView({ id, state, summary }, pane) {
  const text =
    state === "running" ? pane.plan?.steps.findLast((step) => step.id === id)?.description : summary;
  return el(
    `div.milestone.${state}`,
    el("strong", say(`progress.${state}`, { id })),
    text && excerpt("p.prose", text),
  );
}

function turnView(turn, pane) {
  const prompts = turn.prompts.length;
  const details = [
    turn.lane && say("view.lane", { lane: turn.lane }),
    turn.model !== pane.episode.arm.model && turn.model,
    turn.tokens !== null &&
      say("view.tokens", { tokens: (turn.tokens_estimated ? "≈" : "") + whole(turn.tokens) }),
  ];
  return pane.anchor(
    `turn-${turn.number}`,
    el(
      "article.turn",
      el(
        "header",
        pane.link("a.self", `turn-${turn.number}`, {}, say("view.turn", { turn: turn.number })),
        el("span.chip", nameOf("role", turn.role)),
        el("span.muted", details.filter(isShown).join(" · ")),
        prompts > 0 && disclosure(say("view.prompts", { prompts }), () => promptViews(turn.prompts)),
      ),
      turn.marks.map((mark) => markView(mark, pane)),
      turn.thought && excerpt("p.prose.thought", turn.thought),
      turn.reply && disclosure(say("view.reply"), () => el("pre", turn.reply)),
      turn.cut_off && el("p.problem", say("view.cut_off")),
      turn.warnings.map((warning) => el("p.problem", warning)),
      entryViews(turn.entries, pane),
    ),
  );
}

function promptViews(prompts) {
  const view = async ({ speaker, text }) => [
    el("h4", nameOf("speaker", speaker)),
    el("pre", await loadPart(text)),
  ];
  return Promise.all(prompts.map(view));
}

function stepView(step, pane) {
  const label = say("view.step", { step: step.number });
  const changed = step.diffs.length > 0;
  const rest = Object.entries(step.arguments);
  // What a file tool returned when it worked is seldom why an episode went as it did.
  const routine = /^(read|write|edit)(_file)?$/i.test(step.tool) && !step.failed;
  return pane.anchor(
    `step-${step.number}`,
    el(
      "div.step",
      { "data-title": `${label} · ${step.tool}`, "data-cell": changed ? "changed" : "looked" },
      el(
        "header",
        pane.link("a.self", `step-${step.number}`, {}, label),
        el("code.tool", step.tool),
        el("code.subject", step.subject),
        step.failed && el("span.pill.failed", say("view.step_failed")),
        step.repaired && el("span.chip", say("view.repaired")),
        routine && disclosure(say("view.result"), () => el("pre", step.result)),
      ),
      step.suspect && el("p.suspect", say("view.suspect"), " ", el("code", step.suspect)),
      step.marks.map((mark) => markView(mark, pane)),
      rest.length > 0 &&
        el(
          "dl.arguments",
          rest.map(([name, value]) => [el("dt", name), el("dd", excerpt("pre", value))]),
        ),
      diffViews(step, step.marks),
      !routine && step.result.trim() && excerpt("pre", step.result),
    ),
  );
}

function changesView(changes, pane) {
  const label = say("view.step", { step: changes.number });
  return pane.anchor(
    `step-${changes.number}`,
    el(
      "div.step",
      { "data-title": `${label} · ${say("view.own_tools")}`, "data-cell": "changed" },
      el(
        "header",
        pane.link("a.self", `step-${changes.number}`, {}, label),
        el("span.muted", say("view.own_tools")),
      ),
      changes.marks.map((mark) => markView(mark, pane)),
      diffViews(changes, changes.marks),
    ),
  );
}

function diffViews({ diffs, more_files }, marks) {
  const rest = more_files > 0 && el("p.muted", say("diff.more_files", { files: more_files }));
  return [diffs.map((diff) => diffView(diff, marks)), rest];
}

function planView(plan, pane) {
  pane.plan = plan;
  const title =
    plan.revision === 0 ? say("view.plan") : say("view.plan_revision", { revision: plan.revision });
  return pane.anchor(
    `plan-${plan.number}`,
    el(
      "div.plan",
      { "data-title": title, "data-cell": "planned" },
      el("header", pane.link("a.self", `plan-${plan.number}`, {}, title)),
      plan.marks.map((mark) => markView(mark, pane)),
      plan.fallback && el("p.problem", say("view.plan_fallback")),
      el("ol", plan.steps.map(planStepView)),
      bulletList(plan.notes.map(translated)),
    ),
  );
}

function planStepView(step) {
  const needs = step.depends_on.length > 0 && say("view.after", { steps: step.depends_on.join(", ") });
  return el(
    `li.${step.change}`,
    el("span.id", step.id),
    el(
      "div",
      el(step.change === "dropped" ? "del" : "span.prose", step.description),
      step.change !== "kept" && el("span.chip", say(`plan.${step.change}`)),
      needs && el("span.muted", needs),
      step.interfaces.map((signature) => el("code.interface", signature)),
    ),
  );
}

use std::collections::BTreeSet;
use std::sync::Arc;

use phasebench_trace::{Contents, Event, Gap, Grade, Plan, Result, RunBy, Status, Trace, Tree};
use serde::Serialize;

use crate::cache::{self, Cache};
use crate::corrections::{self, Suspects};
use crate::drift::{self, Drift, Projects};
use crate::edits::History;
use crate::episode::{self, Action};
use crate::incidental::Incidental;
use crate::invalid::Labels;
use crate::numbers::rate;
use crate::{
    Correction, CorrectionKind, Evidence, Label, Numbers, RoleUsage, ScoredStage, failure, hidden_search,
    invalid, repeated, usage,
};

/// How many entries of starting trees the cache holds.
const CACHED_FILES: u64 = 400_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scored {
    pub numbers: Numbers,
    pub evidence: Evidence,
    /// In the order in which the roles first spoke. The judge is not among them.
    pub roles: Vec<RoleUsage>,
    /// The distinct warnings of the episode's model calls, in order.
    pub warnings: Vec<String>,
    /// What the trace can't tell. [`crate::columns_needing`] names the columns that each leaves empty.
    pub gaps: BTreeSet<Gap>,
    /// Those that have begun, if the task has any. Their evidence is in the episode's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<ScoredStage>,
}

/// Scores episodes, from any number of threads. What it remembers between them only saves time.
pub struct Scorer {
    trees: Cache<Arc<Tree>>,
    projects: Projects,
}

impl Default for Scorer {
    fn default() -> Self {
        Self { trees: cache::with_capacity(CACHED_FILES), projects: Projects::default() }
    }
}

impl Scorer {
    /// Fails only when `contents` can't give something that the trace names.
    pub fn score(&self, trace: &Trace, contents: &dyn Contents) -> Result<Scored> {
        let stages = trace.stages();
        if stages.is_empty() {
            return self.score_after(0, trace, contents);
        }
        let mut scored = Scored::of_result(trace);
        let each = stages.iter().map(|stage| self.score_after(stage.steps_before, &stage.trace, contents));
        scored.add_stages(trace, stages.iter().zip(each.collect::<Result<Vec<_>>>()?).collect());
        scored.empty_unknown_columns();
        Ok(scored)
    }

    /// Scores an episode without stages, or one stage.
    fn score_after(&self, steps_before: usize, trace: &Trace, contents: &dyn Contents) -> Result<Scored> {
        let mut scored = Scored::of_result(trace);
        if trace.status() != Status::Error {
            self.add_process(&mut scored, steps_before, trace, contents)?;
        }
        scored.empty_unknown_columns();
        Ok(scored)
    }

    /// The scores that come from how the agent worked, rather than from its result.
    fn add_process(
        &self,
        scored: &mut Scored,
        steps_before: usize,
        trace: &Trace,
        contents: &dyn Contents,
    ) -> Result<()> {
        let start = trace.start();
        let (tree, _) = self.trees.get_or_insert_with(&start.files, || -> Result<_> {
            let tree = contents.tree(&start.files)?;
            let files = tree.len();
            Ok((Arc::new(tree), files))
        })?;
        let actions = episode::actions(trace, steps_before);
        let incidental = Incidental::find(&actions, &tree, contents)?;
        let history = History::replay(&actions, &incidental, contents)?;
        scored.add_invalid_steps(&actions, invalid::label(&actions, &history, &incidental, &tree));
        let suspects = Suspects::read(trace, &actions, &tree, contents)?;
        let found = corrections::find(trace, &history, suspects.as_ref(), contents)?;
        scored.add_corrections(trace, found, suspects.as_ref());
        if !scored.gaps.contains(&Gap::Changes) {
            let steps = actions.iter().map(|action| {
                let changes = action.changes.iter().filter(|change| !incidental.contains(&change.path));
                (action.number, changes.collect())
            });
            let project = || self.projects.shared_start(start.files, &tree, contents);
            scored.add_drift(drift::measure(
                &tree,
                project,
                steps.collect(),
                &start.task.contract,
                contents,
            )?);
        }
        scored.evidence.hidden_searches = hidden_search::find(trace, &actions, &tree);
        scored.evidence.failure = failure::find(trace, &actions, &incidental, &scored.evidence, contents)?;
        Ok(())
    }
}

/// What the episode used, which is known even of an error.
fn unscored(trace: &Trace) -> Numbers {
    let plans: Vec<&Plan> = trace
        .events()
        .filter_map(|event| if let Event::Plan(plan) = event { Some(plan) } else { None })
        .collect();
    let (tokens, cost_usd) = usage::total(trace);
    let rubric = trace.grade().and_then(|grade| grade.rubric.as_ref());
    let mut judged = Vec::from_iter(rubric.map(|it| (it.usage, it.cost_usd)));
    judged.extend(trace.judgement().map(|it| (it.usage, it.cost_usd)));
    Numbers {
        status: trace.status(),
        stages: Some(trace.start().task.stage_count()),
        steps: Some(trace.steps().count()),
        malformed_calls: Some(trace.events().filter(|event| matches!(event, Event::Malformed(_))).count()),
        repaired_calls: Some(trace.steps().filter(|step| step.repaired).count()),
        plan_steps: Some(plans.first().map_or(0, |plan| plan.steps.len())),
        plan_fallbacks: Some(plans.iter().filter(|plan| plan.fallback).count()),
        replans: Some(plans.iter().skip(1).filter(|plan| !plan.restates).count()),
        model_calls: Some(usage::calls(trace)),
        input_tokens: Some(tokens.input),
        cached_tokens: Some(tokens.cached),
        output_tokens: Some(tokens.output),
        total_tokens: Some(tokens.total()),
        tokens_estimated: Some(tokens.estimated),
        cost_usd,
        seconds: Some(trace.seconds()),
        judge_tokens: judged.iter().map(|(usage, _)| usage.total()).reduce(u64::saturating_add),
        judge_cost_usd: judged.iter().map(|(_, cost)| *cost).reduce(|a, b| Some(a? + b?)).flatten(),
        phase_guess: trace.events().find_map(|event| match event {
            Event::Phase(phase) if phase.guess => Some(phase.phase.clone()),
            _ => None,
        }),
        ..Numbers::default()
    }
}

impl Scored {
    /// What was used, and the grade.
    fn of_result(trace: &Trace) -> Self {
        let mut scored = Self {
            numbers: unscored(trace),
            roles: usage::by_role(trace),
            warnings: usage::warnings(trace),
            gaps: trace.gaps(),
            ..Self::default()
        };
        if let Some(grade) = trace.grade().filter(|_| trace.status() != Status::Error) {
            scored.add_grade(grade);
        }
        scored
    }

    fn add_grade(&mut self, grade: &Grade) {
        let numbers = &mut self.numbers;
        numbers.completed = Some(grade.completed);
        let passed = grade.stages.iter().filter(|completed| **completed).count();
        numbers.stages_completed = Some(passed.max(grade.completed.into()));
        numbers.stage_share = rate(passed, grade.stages.len());
        // A fork has only the stages that were left.
        numbers.stages = Some(grade.stages.len().max(1));
        numbers.test_pass_rate = (grade.tests.as_ref())
            .and_then(|tests| rate(tests.required.saturating_sub(tests.not_passed.len()), tests.required));
        let targets = grade.tests.as_ref().and_then(|tests| tests.targets);
        numbers.target_pass_rate = targets.and_then(|targets| rate(targets.passed, targets.total));
        numbers.broken_tests = targets.map(|targets| targets.broken);
        let complete = grade.parts.iter().filter(|part| part.changed && part.passed);
        numbers.completeness = rate(complete.count(), grade.parts.len());
        numbers.root_cause_correct = grade.root_cause_correct;
        numbers.answer_recall = grade.answer.map(|answer| answer.recall);
        numbers.answer_precision = grade.answer.and_then(|answer| answer.precision);
    }

    fn add_invalid_steps(&mut self, actions: &[Action], Labels { invalid, rereads }: Labels) {
        let labelled = |label| Some(invalid.iter().filter(|step| step.label == label).count());
        let numbers = &mut self.numbers;
        numbers.invalid_steps = Some(invalid.len());
        numbers.invalid_step_rate = numbers.steps.and_then(|steps| rate(invalid.len(), steps));
        numbers.repeated_steps = labelled(Label::Repeated);
        numbers.reverted_steps = labelled(Label::Reverted);
        numbers.contradicted_steps = labelled(Label::Contradicted);
        numbers.reread_steps = Some(rereads.len());
        self.evidence.invalid_steps = invalid;
        self.evidence.rereads = rereads;
        self.evidence.identical_steps = repeated::identical(actions);
        numbers.identical_steps = Some(self.evidence.identical_steps.len());
    }

    fn add_corrections(&mut self, trace: &Trace, found: Vec<Correction>, suspects: Option<&Suspects>) {
        use CorrectionKind::{Plan, Stated, Suspect, Undo};

        // A gap that the trace states already says why a column is empty.
        if corrections::reasoning_is_hidden(trace) && !trace.lacks(Gap::Thoughts) {
            self.gaps.insert(Gap::HiddenReasoning);
        }
        if let Some(suspects) = suspects.filter(|_| !trace.lacks(Gap::Suspects) && !trace.lacks(Gap::Steps)) {
            if trace.steps().any(|step| step.run_by == RunBy::Agent) {
                self.gaps.insert(Gap::UnaskedSuspects);
            } else if suspects.were_withheld() {
                self.gaps.insert(Gap::UnnamedSuspects);
            }
        }
        let turns = |kinds: &[CorrectionKind]| {
            let of_kinds = found.iter().filter(|correction| kinds.contains(&correction.kind));
            Some(of_kinds.map(|correction| correction.turn).collect::<BTreeSet<_>>().len())
        };
        let judged = corrections::judged(trace);
        let numbers = &mut self.numbers;
        numbers.corrections = turns(&[Suspect, Undo, Stated]);
        numbers.corrections_with_plan = turns(&[Suspect, Undo, Stated, Plan]);
        numbers.suspect_corrections = suspects.and(turns(&[Suspect]));
        numbers.undo_corrections = turns(&[Undo]);
        numbers.plan_corrections = turns(&[Plan]);
        numbers.stated_corrections = turns(&[Stated]);
        numbers.suspect_coverage = suspects.and_then(Suspects::coverage);
        numbers.steps_to_root_cause = suspects.and_then(Suspects::steps_to_root_cause);
        numbers.judged_corrections = judged.as_ref().map(Vec::len);
        self.evidence.corrections = found;
        self.evidence.judged_corrections = judged.unwrap_or_default();
    }

    fn add_drift(&mut self, drift: Option<Drift>) {
        let Some(Drift { touched, drifted }) = drift else {
            let reason = "Drift is measured for Python, and this is not a Python repository.";
            self.evidence.drift_unmeasured = Some(reason.into());
            return;
        };
        let matching = touched - drifted.iter().filter(|link| link.mended_step.is_none()).count();
        let numbers = &mut self.numbers;
        numbers.touched_links = Some(touched);
        numbers.drift_count = Some(drifted.len());
        numbers.drift_rate = rate(drifted.len(), touched);
        numbers.interface_consistency = rate(matching, touched);
        self.evidence.drift = drifted;
    }
}

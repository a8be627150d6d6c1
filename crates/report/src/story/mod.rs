//! An episode as a reader follows it: turns that hold their steps, with the evidence marked in place.
//!
//! The page and `bench show` both tell this story, so they cannot disagree.

mod diff;
mod marks;
mod plans;

use std::collections::{BTreeSet, HashMap};

use phasebench_analysis::Course;
use phasebench_metrics::Scored;
use phasebench_trace::{self as trace, Contents, Event, Gap, Grade, MAIN_LANE, Record, Trace};
use serde::Serialize;
use serde_json::Value;

pub(crate) use diff::{Diff, Patch};
pub(crate) use marks::Mark;
use marks::Marks;
use plans::Plans;
pub(crate) use plans::{Plan, Revised};

/// `P` says where the text of a prompt is kept.
#[derive(Serialize)]
pub(crate) struct Story<'a, P> {
    pub entries: Vec<Entry<'a, P>>,
    pub stop: Option<&'a trace::Stop>,
    pub grade: Option<&'a Grade>,
    /// How the final files differ from the starting ones.
    pub patch: Patch,
    pub gaps: BTreeSet<Gap>,
}

#[derive(Serialize)]
#[serde(tag = "entry", rename_all = "snake_case")]
pub(crate) enum Entry<'a, P> {
    Turn(Turn<'a, P>),
    Step(Step<'a>),
    Changes(Changes),
    Plan(Plan<'a>),
    /// A malformed call, which is no step.
    Mark(Mark),
    Progress(&'a trace::Progress),
    Phase(&'a trace::Phase),
    Memory {
        lessons: &'a [String],
    },
    Stage {
        number: usize,
        suite: trace::Suite,
        prompt: &'a str,
        /// What its setup changed.
        #[serde(flatten)]
        patch: Patch,
    },
    StageEnd {
        number: usize,
        stop: &'a trace::Stop,
        grade: Option<&'a Grade>,
    },
}

#[derive(Serialize)]
pub(crate) struct Turn<'a, P> {
    pub number: usize,
    pub role: &'a str,
    pub model: &'a str,
    /// Only for work that ran beside the strategy's own loop.
    pub lane: Option<&'a str>,
    /// No real call is free of tokens, so none means that they were not recorded.
    pub tokens: Option<u64>,
    pub tokens_estimated: bool,
    pub prompts: Vec<Prompt<'a, P>>,
    pub thought: &'a str,
    /// The reply as it arrived, where it was read into a plan or could not be run as written.
    pub reply: Option<String>,
    pub cut_off: bool,
    pub warnings: &'a [String],
    pub marks: Vec<Mark>,
    pub entries: Vec<Entry<'a, P>>,
}

#[derive(Serialize)]
pub(crate) struct Prompt<'a, P> {
    pub speaker: &'a str,
    pub text: P,
}

#[derive(Serialize)]
pub(crate) struct Step<'a> {
    pub number: usize,
    pub tool: &'a str,
    /// The argument that says most about the call.
    pub subject: &'a str,
    /// The other arguments, less those that the diff repeats.
    pub arguments: serde_json::Map<String, Value>,
    pub suspect: Option<&'a str>,
    pub repaired: bool,
    pub failed: bool,
    pub result: &'a str,
    pub marks: Vec<Mark>,
    #[serde(flatten)]
    pub patch: Patch,
}

/// Files that changed outside any step. It is numbered among the steps, as in the evidence.
#[derive(Serialize)]
pub(crate) struct Changes {
    pub number: usize,
    pub marks: Vec<Mark>,
    #[serde(flatten)]
    pub patch: Patch,
}

impl<'a, P> Story<'a, P> {
    pub(crate) fn tell(
        trace: &'a Trace,
        scored: &Scored,
        course: Option<&Course>,
        contents: &dyn Contents,
        mut keep_prompt: impl FnMut(&trace::Hash) -> anyhow::Result<P>,
    ) -> anyhow::Result<Self> {
        let mut marks = Marks::of(&scored.evidence, course);
        let mut plans = Plans::default();
        let mut entries = Vec::new();
        // Lanes interleave, so each remembers its model calls and their places in `entries`.
        let mut of_lane = HashMap::<&str, Vec<(usize, &trace::ModelCall)>>::new();
        let mut turns = 0;
        let mut steps = 0;
        let mut stage = 0;
        for Record { lane, event, .. } in trace.records() {
            let entry = match event {
                Event::ModelCall(call) => {
                    turns += 1;
                    of_lane.entry(lane).or_default().push((entries.len(), call));
                    Entry::Turn(Turn::of(turns, lane, call, marks.take_turn(turns), &mut keep_prompt)?)
                }
                Event::Step(step) => {
                    steps += 1;
                    Entry::Step(Step::of(steps, step, marks.take_step(steps), contents))
                }
                Event::Changes { changes } => {
                    steps += 1;
                    let patch = Patch::of(changes, contents);
                    Entry::Changes(Changes { number: steps, marks: marks.take_step(steps), patch })
                }
                Event::Malformed(call) => Entry::Mark(Mark::new("malformed", &call.reason)),
                Event::Plan(plan) => Entry::Plan(plans.revise(plan)),
                Event::Progress(progress) => {
                    plans.advance(progress);
                    Entry::Progress(progress)
                }
                Event::Phase(phase) => Entry::Phase(phase),
                Event::Memory { lessons } => Entry::Memory { lessons },
                Event::Stage(trace::Stage { number, changes, .. }) => {
                    stage = *number;
                    plans.begin_stage();
                    of_lane.clear();
                    let Some(facts) = trace.start().task.stages.get(stage.wrapping_sub(1)) else { continue };
                    let patch = Patch::of(changes, contents);
                    Entry::Stage { number: stage, suite: facts.suite, prompt: &facts.prompt, patch }
                }
                Event::StageStop(stop) => {
                    Entry::StageEnd { number: stage, stop, grade: grade_of(stage, trace) }
                }
                Event::Start(_)
                | Event::StageGrade(_)
                | Event::Totals(_)
                | Event::Gap { .. }
                | Event::Warning { .. }
                | Event::Stop(_)
                | Event::Grade(_)
                | Event::Ungraded { .. }
                | Event::Judgement(_)
                | Event::LastingError
                | Event::Restored { .. }
                | Event::Unknown => {
                    continue;
                }
            };
            let in_turn =
                matches!(entry, Entry::Step(_) | Entry::Changes(_) | Entry::Mark(_) | Entry::Plan(_));
            let own_turn = of_lane.get(lane.as_str()).and_then(|turns| event.turn_among(turns));
            match own_turn.filter(|_| in_turn).map(|&(at, call)| (entries.get_mut(at), call)) {
                Some((Some(Entry::Turn(turn)), call)) => turn.adopt(entry, call),
                _ => entries.push(entry),
            }
        }
        let patch = Patch::of(&trace.net_changes(), contents);
        Ok(Self { entries, stop: trace.stop(), grade: trace.grade(), patch, gaps: scored.gaps.clone() })
    }
}

fn grade_of(stage: usize, trace: &Trace) -> Option<&Grade> {
    trace.events().rev().find_map(|event| match event {
        Event::StageGrade(graded) if graded.number == stage => Some(graded.grade.as_ref()),
        _ => None,
    })?
}

impl<'a, P> Turn<'a, P> {
    fn of(
        number: usize,
        lane: &'a str,
        call: &'a trace::ModelCall,
        marks: Vec<Mark>,
        keep_prompt: &mut impl FnMut(&trace::Hash) -> anyhow::Result<P>,
    ) -> anyhow::Result<Self> {
        let prompt =
            |it: &'a trace::Prompt| Ok(Prompt { speaker: &it.speaker, text: keep_prompt(&it.text)? });
        Ok(Self {
            number,
            role: &call.role,
            model: &call.model,
            lane: (lane != MAIN_LANE).then_some(lane),
            tokens: Some(call.usage.total()).filter(|&tokens| tokens > 0),
            tokens_estimated: call.usage.estimated,
            prompts: call.prompts.iter().map(prompt).collect::<anyhow::Result<_>>()?,
            thought: &call.thought,
            reply: call.reply.cut_off.then(|| as_received(&call.reply)),
            cut_off: call.reply.cut_off,
            warnings: &call.warnings,
            marks,
            entries: Vec::new(),
        })
    }

    fn adopt(&mut self, mut entry: Entry<'a, P>, call: &trace::ModelCall) {
        let misread = match &mut entry {
            Entry::Plan(plan) => {
                plan.marks.extend(self.marks.extract_if(.., |mark| mark.kind == "plan"));
                // A plan that came as JSON says nothing that the plan itself doesn't say better.
                let is_json = self.thought.trim_start().starts_with(['{', '[', '`']);
                if is_json {
                    self.reply = Some(std::mem::take(&mut self.thought).to_owned());
                }
                plan.fallback
            }
            Entry::Step(step) => step.repaired,
            Entry::Changes(_) => false,
            _ => true,
        };
        if misread {
            self.reply.get_or_insert_with(|| as_received(&call.reply));
        }
        self.entries.push(entry);
    }
}

fn as_received(reply: &trace::Reply) -> String {
    let calls = reply.calls.iter().map(|call| format!("\n{}({})", call.name, call.arguments));
    (reply.text.clone() + &calls.collect::<String>()).trim().to_owned()
}

impl<'a> Step<'a> {
    fn of(number: usize, step: &'a trace::Step, marks: Vec<Mark>, contents: &dyn Contents) -> Self {
        let (headline, subject) = step.subject().unwrap_or_default();
        let diff_says_all = step.kind() == trace::ToolKind::Write && !step.changes.is_empty();
        // A patch has no argument but itself.
        let subject = if diff_says_all && step.file().is_none() { &step.changes[0].path } else { subject };
        let others = step.arguments.iter().filter(|(name, _)| *name != headline && !diff_says_all);
        let as_text =
            |value: &Value| if value.is_string() { value.clone() } else { value.to_string().into() };
        Self {
            number,
            tool: &step.tool,
            subject,
            arguments: others.map(|(name, value)| (name.clone(), as_text(value))).collect(),
            suspect: step.suspect.as_deref(),
            repaired: step.repaired,
            failed: step.failed,
            result: &step.result,
            marks,
            patch: Patch::of(&step.changes, contents),
        }
    }
}

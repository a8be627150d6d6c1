//! A story as indented lines. Every line goes through `printable`, so a model can't drive the terminal.

use phasebench_analysis::Scale;
use phasebench_metrics::failing_assertion;
use phasebench_trace::{Grade, ItemState};

use crate::document::{Words, printable, say};
use crate::story::{Diff, Entry, Mark, Patch, Plan, Revised, Step, Story, Turn};

const EXCERPT_LINES: usize = 4;
const EXCERPT_CHARACTERS: usize = 400;

pub(super) struct Transcript {
    words: &'static Words,
    full: bool,
    text: String,
}

impl Transcript {
    pub(super) fn new(words: &'static Words, full: bool) -> Self {
        Self { words, full, text: String::new() }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn line(&mut self, indent: usize, text: &str) {
        let line = format!("{:indent$}{}", "", printable(&text.replace('\t', "    ")));
        self.text.extend([line.trim_end(), "\n"]);
    }

    fn heading(&mut self, text: &str) {
        self.text.push('\n');
        self.line(0, text);
    }

    /// Quoted, so that what a model wrote can't pass for a label.
    pub(super) fn excerpt(&mut self, indent: usize, text: &str) {
        let text = text.trim_end();
        let (characters, lines) =
            if self.full { (usize::MAX, usize::MAX) } else { (EXCERPT_CHARACTERS, EXCERPT_LINES) };
        let start = text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end]);
        for line in start.lines().take(lines) {
            self.line(indent, &format!("| {line}"));
        }
        if start.len() < text.len() || start.lines().count() > lines {
            self.line(indent, "| …");
        }
    }

    pub(super) fn story(&mut self, story: &Story<String>, outcome: &str) {
        for entry in &story.entries {
            self.entry(entry);
        }
        if let Some(stop) = story.stop {
            self.heading(&say!(self.words, "show.stop", status = stop.status, reason = stop.reason));
            self.excerpt(2, &stop.answer);
        }
        self.heading(&say!(self.words, "show.grade", outcome));
        if let Some(grade) = &story.grade {
            self.grade(grade);
        }
        self.text.push('\n');
    }

    fn entry(&mut self, entry: &Entry<String>) {
        let words = self.words;
        match entry {
            Entry::Turn(turn) => self.turn(turn),
            Entry::Step(step) => self.step(step),
            Entry::Changes(changes) => {
                let step = say!(words, "view.step", step = changes.number);
                self.line(2, &format!("{step}: {}", say!(words, "view.own_tools")));
                self.patch(&changes.patch);
                for mark in &changes.marks {
                    self.mark(4, mark);
                }
            }
            Entry::Plan(plan) => self.plan(plan),
            Entry::Mark(mark) => self.mark(2, mark),
            Entry::Progress(progress) => {
                let key = match progress.state {
                    ItemState::Running => "progress.running",
                    ItemState::Completed => "progress.completed",
                    ItemState::Failed => "progress.failed",
                };
                self.heading(&say!(words, key, id = progress.id));
                self.excerpt(2, &progress.summary);
            }
            Entry::Phase(phase) => {
                self.heading(&say!(
                    words,
                    if phase.guess { "view.phase_guessed" } else { "view.phase_entered" },
                    phase = phase.phase
                ));
            }
            Entry::Stage { number, suite, prompt, patch } => {
                self.heading(&say!(words, "view.stage", stage = number, suite));
                self.excerpt(2, prompt);
                self.patch(patch);
            }
            Entry::StageEnd { number, stop, grade } => {
                let outcome = grade.map_or("unknown", |it| if it.completed { "completed" } else { "failed" });
                self.heading(&say!(
                    words,
                    "view.stage_end",
                    stage = number,
                    outcome = words.name("outcome", outcome)
                ));
                self.line(2, &say!(words, "show.stop", status = stop.status, reason = stop.reason));
                self.excerpt(2, &stop.answer);
                if let Some(grade) = grade {
                    self.grade(grade);
                }
            }
            Entry::Memory { lessons } => {
                self.heading(&say!(words, "view.lessons"));
                for lesson in lessons.iter() {
                    self.excerpt(2, lesson);
                }
            }
        }
    }

    fn turn(&mut self, turn: &Turn<String>) {
        let words = self.words;
        let lane = turn.lane.map(|lane| say!(words, "view.lane", lane));
        let tokens = turn.tokens.map(|count| {
            let cell = words.count_cell(count as usize).estimated_if(turn.tokens_estimated, Scale::Tokens);
            say!(words, "view.tokens", tokens = cell.text)
        });
        let facts = [Some(turn.role.to_owned()), lane, tokens];
        self.heading(&format!(
            "{} ({})",
            say!(words, "view.turn", turn = turn.number),
            words.list(facts.iter().flatten())
        ));
        for prompt in turn.prompts.iter().filter(|prompt| !prompt.text.is_empty()) {
            self.line(2, &words.name("speaker", prompt.speaker));
            self.excerpt(4, &prompt.text);
        }
        self.excerpt(2, turn.thought);
        if let Some(reply) = turn.reply.as_ref().filter(|_| self.full) {
            self.line(2, &say!(words, "view.reply"));
            self.excerpt(4, reply);
        }
        let cut_off = turn.cut_off.then(|| say!(words, "view.cut_off"));
        for warning in cut_off.iter().chain(turn.warnings) {
            self.line(2, warning);
        }
        for mark in &turn.marks {
            self.mark(2, mark);
        }
        for entry in &turn.entries {
            self.entry(entry);
        }
    }

    fn step(&mut self, step: &Step) {
        let words = self.words;
        let flag = |set: bool, key| if set { format!(" ({})", say!(words, key)) } else { String::new() };
        let flags = flag(step.failed, "view.step_failed") + &flag(step.repaired, "view.repaired");
        let inline = if step.subject.trim_end().contains('\n') { "" } else { step.subject.trim_end() };
        self.line(
            2,
            &format!("{}: {} {inline}{flags}", say!(words, "view.step", step = step.number), step.tool),
        );
        if inline.is_empty() {
            self.excerpt(4, step.subject);
        }
        for (name, value) in &step.arguments {
            self.excerpt(4, &format!("{name}: {}", value.as_str().unwrap_or_default()));
        }
        if let Some(suspect) = step.suspect {
            self.line(4, &format!("{} {suspect}", say!(words, "view.suspect")));
        }
        self.patch(&step.patch);
        if self.full || step.failed {
            self.excerpt(4, step.result);
        }
        for mark in &step.marks {
            self.mark(4, mark);
        }
    }

    fn patch(&mut self, patch: &Patch) {
        for diff in &patch.diffs {
            self.diff(diff);
        }
        if patch.more_files > 0 {
            self.line(4, &say!(self.words, "diff.more_files", files = patch.more_files));
        }
    }

    fn diff(&mut self, diff: &Diff) {
        let count = |sign| diff.text.lines().filter(|line| line.starts_with(sign)).count();
        let size = diff
            .omitted
            .map_or_else(|| format!("+{} -{}", count('+'), count('-')), |why| self.words.name("diff", why));
        self.line(4, &format!("{} {} ({size})", self.words.name("diff", diff.kind), diff.path));
        if self.full {
            self.excerpt(4, &diff.text);
        }
    }

    fn plan(&mut self, plan: &Plan) {
        let words = self.words;
        self.line(
            2,
            &say!(
                words,
                if plan.revision == 0 { "view.plan" } else { "view.plan_revision" },
                revision = plan.revision
            ),
        );
        for revised in &plan.steps {
            let step = revised.step;
            let sign = match revised.change {
                Revised::Kept => ' ',
                Revised::Added => '+',
                Revised::Dropped => '-',
            };
            let after = (!step.depends_on.is_empty())
                .then(|| say!(words, "view.after", steps = words.list(&step.depends_on)));
            self.line(2, &format!("{sign} {}. {} {}", step.id, step.description, after.unwrap_or_default()));
            for interface in &step.interfaces {
                self.line(9, interface);
            }
        }
        let fallback = plan.fallback.then(|| say!(words, "view.plan_fallback"));
        for note in fallback.iter().chain(plan.notes.iter().copied()) {
            self.line(4, note);
        }
        for mark in &plan.marks {
            self.mark(4, mark);
        }
    }

    fn mark(&mut self, indent: usize, Mark { kind, file, line, reason, .. }: &Mark) {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = file.as_ref().map(|file| format!(" at {file}{line}")).unwrap_or_default();
        self.line(indent, &format!(">> {}{place}: {reason}", self.words.name("mark", kind)));
    }

    fn grade(&mut self, grade: &Grade) {
        let words = self.words;
        for reason in &grade.reasons {
            self.line(2, reason);
        }
        self.excerpt(2, failing_assertion(grade).unwrap_or_default());
        for part in &grade.parts {
            let key = match (part.changed, part.passed) {
                (false, _) => "part.unchanged",
                (true, true) => "part.passed",
                (true, false) => "part.failed",
            };
            self.line(2, &say!(words, key, part = part.name));
        }
        if let Some(tests) = grade.tests.as_ref().filter(|tests| !tests.not_passed.is_empty()) {
            self.line(
                2,
                &say!(words, "grade.tests", tests = tests.not_passed.len(), required = tests.required),
            );
            self.excerpt(4, &tests.not_passed.join("\n"));
        }
        if self.full {
            self.excerpt(2, &grade.output);
        }
    }
}

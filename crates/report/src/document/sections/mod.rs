//! Decides what a report says, and in what order.

mod answer;
mod curve;
mod decision;
mod differences;
mod failures;
mod findings;
mod forks;
mod hybrid;
mod hypotheses;
mod methods;
mod metrics;
mod spend;
mod stages;
mod tasks;
mod trends;
mod warnings;

use std::collections::BTreeSet;

use phasebench_analysis::{Episode, Estimate, Findings, Interval, Metric, Run, Scale};
use phasebench_trace::{Arm, Suite};

use super::{Block, Cell, Document, Only, Section, Selection, Words, say};

/// One run, as the sections see it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    run: &'a Run,
    /// Among the document's runs.
    position: usize,
    words: &'static Words,
}

/// A section that has no blocks is left out.
type Writer = fn(Subject) -> Vec<Block>;

const SECTIONS: &[(&str, Writer)] = &[
    ("answer", decision::section),
    ("failures", failures::section),
    ("metrics", metrics::section),
    ("differences", differences::section),
    ("stages", stages::section),
    ("hybrid", hybrid::section),
    ("phase-size", hypotheses::phase_against_size),
    ("hypotheses", hypotheses::section),
    ("roles", metrics::tokens_by_role),
    ("curve", curve::section),
    ("tasks", tasks::section),
    ("forks", forks::section),
    ("warnings", warnings::section),
    ("methods", methods::section),
];

/// The page starts with all other sections folded away.
const UNFOLDED: &[&str] = &["answer", "failures"];

/// `runs` are oldest first. Of several, the newest of each experiment is reported in full.
pub(super) fn compose(runs: &[&Run], words: &'static Words) -> Document {
    let subjects: Vec<_> =
        runs.iter().enumerate().map(|(position, run)| Subject { run, position, words }).collect();
    let (subtitle, sections) = match subjects.as_slice() {
        [subject] => (subject.outline(), subject.sections()),
        _ => (say!(words, "subtitle.several", runs = runs.len()), several(&subjects, words)),
    };
    Document { words, title: say!(words, "title"), subtitle, sections }
}

fn several(subjects: &[Subject], words: &Words) -> Vec<Section> {
    let history = trends::History::of(subjects);
    let mut sections = Vec::new();
    for subject in history.newest_of_each_experiment() {
        let run = subject.label();
        let number = subject.position + 1;
        for mut section in subject.sections() {
            section.id = format!("{}-{number}", section.id);
            section.title = say!(words, "section.of_run", title = section.title, run);
            for block in &mut section.blocks {
                if let Block::Figure(figure) = block {
                    figure.name = format!("{}-run-{number}", figure.name);
                }
            }
            sections.push(section);
        }
    }
    // Each experiment's answer leads, and then the trends.
    let (mut leading, rest): (Vec<_>, Vec<_>) =
        sections.into_iter().partition(|it| it.id.starts_with("answer"));
    leading.push(Section {
        id: "trends".into(),
        title: say!(words, "section.trends"),
        source: words.list(subjects.iter().map(|subject| subject.label())),
        is_folded: false,
        blocks: history.section(words),
    });
    leading.extend(rest);
    leading
}

/// What a terminal shows.
pub(super) fn brief(run: &Run, words: &'static Words) -> Vec<Block> {
    let subject = Subject { run, position: 0, words };
    let warnings = warnings::sentences(subject);
    let mut blocks = metrics::brief(subject);
    blocks.extend(stages::shares(subject).map(Block::Table));
    blocks.push(Block::Answers(answer::answers(subject)));
    // With two arms, their answers say it all.
    blocks.extend((subject.arms().len() > 2).then(|| Block::Headline(decision::headline(subject))));
    blocks.extend(spend::sentences(subject).into_iter().chain(failures::in_brief(subject)).map(Block::Text));
    blocks.extend(stages::note(subject));
    blocks.extend(run.curve.iter().flat_map(|it| curve::tables(subject, it)));
    blocks.extend((!warnings.is_empty()).then_some(Block::List(warnings)));
    blocks
}

pub(super) fn brief_forks(run: &Run, episode: &str, words: &'static Words) -> Vec<Block> {
    forks::brief(Subject { run, position: 0, words }, &phasebench_analysis::fork_findings(run, episode))
}

pub(crate) fn arm_label(arm: &Arm, words: &Words) -> String {
    words.labelled(&arm.name, arm.scripted)
}

/// Only a report of several runs names their folders: a run's own must not change when it is moved.
pub(crate) fn run_label(run: &Run, position: usize, words: &Words) -> String {
    say!(words, "run.label", number = position + 1, folder = folder_name(run))
}

pub(crate) fn folder_name(run: &Run) -> String {
    let path = run.folder.path().canonicalize().unwrap_or_default();
    path.file_name().unwrap_or_default().display().to_string()
}

fn to_the_minute(timestamp: &str) -> String {
    format!("{} UTC", timestamp.get(..16).unwrap_or(timestamp).replace('T', " "))
}

impl<'a> Subject<'a> {
    fn sections(self) -> Vec<Section> {
        let source =
            self.words.join("join.facts", [self.outline()].into_iter().chain(warnings::provenance(self)));
        let section = |&(id, write): &(&str, Writer)| Section {
            id: id.to_owned(),
            title: self.words.name("section", id),
            source: source.clone(),
            is_folded: !UNFOLDED.contains(&id),
            blocks: write(self),
        };
        SECTIONS.iter().map(section).filter(|section| !section.blocks.is_empty()).collect()
    }

    fn outline(self) -> String {
        let manifest = self.run.manifest();
        say!(
            self.words,
            if manifest.is_imported() { "subtitle.imported" } else { "subtitle.one" },
            episodes = self.run.episodes.len(),
            models = self.models(),
            tasks = manifest.tasks().count(),
            arms = self.arms().len(),
            repeats = manifest.experiment.repeats,
            date = self.began(),
        )
    }

    fn label(self) -> String {
        run_label(self.run, self.position, self.words)
    }

    fn began(self) -> String {
        to_the_minute(&self.run.manifest().created)
    }

    fn findings(self) -> &'a Findings {
        &self.run.findings
    }

    fn arms(self) -> &'a [Arm] {
        &self.run.manifest().experiment.arms
    }

    fn suites(self) -> BTreeSet<Suite> {
        self.run.manifest().tasks().map(|task| task.suite).collect()
    }

    fn arm(self, name: &str) -> String {
        let arm = self.arms().iter().find(|arm| arm.name == name);
        arm.map_or_else(|| name.to_owned(), |arm| arm_label(arm, self.words))
    }

    /// Marks a figure of `arms` if it is an estimate. Only those of usage are worth a search of the episodes.
    fn marked(self, arms: &[&str], scale: Scale, cell: Cell) -> Cell {
        let is_estimate = |it: &Episode| it.has_estimated_tokens() && arms.contains(&it.arm.as_str());
        cell.estimated_if(scale.is_usage() && self.run.episodes.iter().any(is_estimate), scale)
    }

    /// One of an arm's own figures.
    fn amount_cell(self, arm: &str, scale: Scale, value: Option<f64>, interval: Option<Interval>) -> Cell {
        self.marked(&[arm], scale, self.words.amount_cell(scale, value, interval))
    }

    fn mean_cell(self, arm: &str, metric: Metric, estimate: Option<&Estimate>) -> Cell {
        let interval = estimate.and_then(|it| it.interval.ok());
        self.amount_cell(arm, metric.scale(), estimate.map(|it| it.mean), interval)
    }

    /// An amount that is worked out from what `arms` spent.
    fn cost(self, arms: &[&str], scale: Scale, value: f64) -> String {
        let cell = Cell::number(Some(value), |value| self.words.cost(scale, value));
        self.marked(arms, scale, cell).text
    }

    fn arm_labels(self) -> Vec<String> {
        self.arms().iter().map(|arm| arm_label(arm, self.words)).collect()
    }

    fn model(self, model: &str) -> String {
        let scripted = self.arms().iter().any(|arm| arm.model == model && arm.scripted);
        self.words.labelled(model, scripted)
    }

    fn models(self) -> String {
        let models: BTreeSet<_> = self.arms().iter().map(|arm| self.model(&arm.model)).collect();
        self.words.list(models)
    }

    fn versions(self) -> String {
        self.words.list(
            self.run.manifest().machine.versions.iter().map(|(name, version)| format!("{name} {version}")),
        )
    }

    fn suite_cell(self, suite: Suite) -> Cell {
        Cell::text(self.words.name("suite", suite))
    }

    fn columns(self, names: &[&str]) -> Vec<String> {
        names.iter().map(|name| say!(self.words, &format!("column.{name}"))).collect()
    }

    /// A count of none leads nowhere.
    fn episode_count(self, count: usize, episodes: Selection) -> Cell {
        let cell = self.words.count_cell(count);
        if count > 0 { cell.behind(episodes) } else { cell }
    }

    fn select(self, suite: Option<Suite>, arms: &[&str], only: Option<Only>) -> Selection {
        let arms = arms.iter().map(|&arm| arm.to_owned()).collect();
        let episodes =
            Selection { run: self.position, suites: Vec::from_iter(suite), only, ..Selection::default() };
        match only {
            Some(Only::Paired | Only::Completed | Only::Rounds) => Selection { pair: arms, ..episodes },
            Some(Only::Summarised) | None => Selection { arms, ..episodes },
        }
    }

    /// What a decision rests on.
    fn select_rounds(self, suite: Option<Suite>, pair: [&str; 2], rounds: u32) -> Selection {
        self.select(suite, &pair, Some(Only::Rounds)).with("rounds", rounds)
    }
}

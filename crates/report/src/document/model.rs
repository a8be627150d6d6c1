//! What a report is made of. Every string is plain text: each format does its own escaping.

use phasebench_analysis::{Course, Interval, Metric, Scale};
use phasebench_trace::{Size, Suite};

use super::Words;

pub(crate) struct Document {
    pub words: &'static Words,
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section>,
}

pub(crate) struct Section {
    /// Of letters, digits and hyphens, and unique in the document.
    pub id: String,
    pub title: String,
    /// The run that it is of, for figures that are seen without the report.
    pub source: String,
    /// The page starts with it folded away.
    pub is_folded: bool,
    pub blocks: Vec<Block>,
}

pub(crate) enum Block {
    /// The one sentence that a reader should take away.
    Headline(String),
    Text(String),
    /// What a reader must not miss.
    Caution(String),
    /// Small print.
    Note(String),
    /// Meant to be copied.
    Quote(String),
    List(Vec<String>),
    Answers(Vec<Answer>),
    Table(Table),
    /// Not every format draws these, so their numbers are also in tables or sentences.
    Figure(Figure),
    /// Details, which the page folds away. There are no figures among them.
    Folded {
        title: String,
        blocks: Vec<Block>,
    },
}

pub(crate) struct Answer {
    /// A phase, or a pair of arms.
    pub scope: String,
    pub headline: String,
    pub details: Vec<String>,
    pub decided: bool,
    pub episodes: Selection,
}

pub(crate) struct Table {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.get(column))
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.column(column).any(|cell| cell.kind != Kind::Text)
    }

    pub(crate) fn without_unknown_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.column(column).all(|cell| cell.kind == Kind::Unknown) {
                self.columns.remove(column);
                for row in self.rows.iter_mut() {
                    drop(row.remove(column));
                }
            }
        }
        self
    }
}

pub(crate) struct Cell {
    pub text: String,
    pub kind: Kind,
    /// With its wording.
    pub interval: Option<(Interval, String)>,
    pub episodes: Option<Selection>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Text,
    /// Unrounded, for spreadsheets.
    Number(f64),
    Unknown,
}

impl Cell {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), kind: Kind::Text, interval: None, episodes: None }
    }

    pub(crate) fn number(value: Option<f64>, wording: impl FnOnce(f64) -> String) -> Self {
        match value {
            Some(value) => Self { kind: Kind::Number(value), ..Self::text(wording(value)) },
            None => Self::unknown(),
        }
    }

    pub(crate) fn unknown() -> Self {
        Self { kind: Kind::Unknown, ..Self::text("–") }
    }

    pub(crate) fn value(&self) -> Option<f64> {
        if let Kind::Number(value) = self.kind { Some(value) } else { None }
    }

    /// The values that an axis must take in to show it.
    pub(crate) fn extent(&self) -> Vec<f64> {
        self.interval
            .iter()
            .flat_map(|(interval, _)| [interval.low, interval.high])
            .chain(self.value())
            .collect()
    }

    /// Puts `≈` before estimated tokens, or their price. What is free stays free.
    pub(crate) fn estimated_if(mut self, is_estimate: bool, scale: Scale) -> Self {
        if is_estimate && scale.is_usage() && self.value().is_some_and(|value| value != 0.0) {
            self.text.insert(0, '≈');
        }
        self
    }

    pub(crate) fn behind(self, episodes: Selection) -> Self {
        Self { episodes: (self.kind != Kind::Unknown).then_some(episodes), ..self }
    }
}

/// The episodes behind a number. An empty list allows everything.
#[derive(Clone, Default)]
pub(crate) struct Selection {
    /// A position among the document's runs.
    pub run: usize,
    pub suites: Vec<Suite>,
    pub size: Option<Size>,
    pub task: Option<String>,
    pub arms: Vec<String>,
    /// The two arms that are compared, where `only` is about two.
    pub pair: Vec<String>,
    pub only: Option<Only>,
    /// More of the list's parameters, as `script/select.js` reads them.
    pub filters: Vec<(&'static str, String)>,
    /// Only episodes that have a value of it count.
    pub metric: Option<Metric>,
    /// One episode's id and a step of it, in place of a list.
    pub moment: Option<(String, usize)>,
}

impl Selection {
    pub(crate) fn moment(run: usize, episode: &str, step: usize) -> Self {
        Self { run, moment: Some((episode.to_owned(), step)), ..Self::default() }
    }

    pub(crate) fn with(mut self, parameter: &'static str, value: impl ToString) -> Self {
        self.filters.push((parameter, value.to_string()));
        self
    }

    /// One arm's side of a comparison.
    pub(crate) fn of_arm(self, arm: &str) -> Self {
        Self { arms: vec![arm.to_owned()], ..self }
    }
}

type Holds = fn(&Course) -> bool;

/// The values of the list's parameter `course`, for an episode whose files are checked.
pub(crate) const COURSE_FACTS: [(&str, Holds); 4] = [
    ("checked", |_| true),
    ("worked", |course| course.first_working().is_some()),
    ("broke", |course| course.breaks().next().is_some()),
    ("ended_broken", Course::ends_broken),
];

#[derive(Clone, Copy)]
pub(crate) enum Only {
    /// Tasks on which every arm of the run has a result.
    Summarised,
    /// Tasks on which the selected arms all have a result.
    Paired,
    /// The completed episodes of tasks that the selected arms all completed.
    Completed,
    /// The rounds of a task in which both arms have an outcome.
    Rounds,
}

pub(crate) struct Figure {
    /// Of letters, digits and hyphens, and unique in the document.
    pub name: String,
    pub title: String,
    pub note: String,
    pub plot: Plot,
}

pub(crate) enum Plot {
    Decision {
        series: Vec<String>,
        arms: Bars,
        gaps: Option<Differences>,
    },
    Bars {
        series: Vec<String>,
        charts: Vec<Bars>,
    },
    Differences(Vec<Differences>),
    Charts {
        series: Vec<String>,
        charts: Vec<Chart>,
    },
    Curves {
        series: Vec<String>,
        charts: Vec<Curves>,
    },
    /// Tasks by arms, for the run at this position.
    Grid(usize),
}

/// One metric's differences between two arms, a row for each suite.
pub(crate) struct Differences {
    pub title: String,
    pub scale: Scale,
    /// Differences smaller than this count as none.
    pub margin: Option<f64>,
    pub rows: Vec<DifferenceRow>,
}

pub(crate) struct Bars {
    pub title: String,
    /// The value that fills the width.
    pub most: f64,
    /// Each with its label.
    pub groups: Vec<(String, Vec<Bar>)>,
}

pub(crate) struct Bar {
    pub series: usize,
    pub length: Cell,
    /// Stands at its end.
    pub caption: String,
    pub description: String,
}

pub(crate) struct DifferenceRow {
    pub label: String,
    pub difference: Cell,
    pub significant: bool,
}

pub(crate) struct Chart {
    pub title: String,
    pub x_title: String,
    /// `None` where x is a whole number: a run or a step.
    pub x_scale: Option<Scale>,
    pub y_scale: Scale,
    pub points: Vec<Point>,
}

/// Completion against tokens spent.
pub(crate) struct Curves {
    pub title: String,
    pub x_title: String,
    /// Where each line changes its height, and where it ends.
    pub lines: Vec<(Vec<(f64, f64)>, Point)>,
    pub breaks: Vec<Point>,
}

pub(crate) struct Point {
    pub series: usize,
    pub x: f64,
    pub y: Cell,
    pub description: String,
    /// Points of one series and one line are joined.
    pub line: usize,
}

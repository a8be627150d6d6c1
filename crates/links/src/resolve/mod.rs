//! Works out what names and expressions stand for, across files.

mod classes;
mod constructors;
mod decorators;
mod definitions;
mod elsewhere;
mod evaluate;
mod functions;
mod generics;
mod hooks;
mod imports;
mod index;
mod library;
mod members;
mod names;
mod queries;
mod results;
mod value;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::OnceLock;

use crate::files::Files;
use crate::module::Binding;
pub(crate) use classes::{Ancestor, ClassRef};
pub(crate) use imports::Located;
pub(crate) use index::Index;
pub(crate) use library::Base;
pub(crate) use names::Resolution;
pub(crate) use value::{Callable, Lookup, Origin, Value};

/// A chain of aliases, calls or bases that is longer than this ends in the unknown.
const MAX_DEPTH: usize = 64;
/// Bounds the work on one file, which could otherwise grow with the square of its size.
const MAX_STEPS: usize = 10_000_000;

/// The stems whose presence or contents an analysis rests on.
#[derive(Debug, Default)]
pub(crate) struct Consulted {
    stems: HashSet<String>,
    everything: bool,
}

impl Consulted {
    pub(crate) fn includes_any(&self, stems: &[&str]) -> bool {
        self.everything || stems.iter().any(|stem| self.stems.contains(*stem))
    }
}

/// Serves the analysis of one file, and remembers its answers for that long.
pub(crate) struct Resolver<'p> {
    files: &'p Files,
    index: &'p OnceLock<Index>,
    consulted: Consulted,
    depth: usize,
    steps: usize,
    values: HashMap<(&'p str, *const Binding), Value<'p>>,
    results: HashMap<(&'p str, usize), Value<'p>>,
    lineages: HashMap<(&'p str, usize), Rc<[Ancestor<'p>]>>,
    top_levels: HashMap<(&'p str, &'p str), Option<String>>,
}

impl<'p> Resolver<'p> {
    pub(crate) fn new(files: &'p Files, index: &'p OnceLock<Index>) -> Self {
        Self {
            files,
            index,
            consulted: Consulted::default(),
            depth: 0,
            steps: 0,
            values: HashMap::new(),
            results: HashMap::new(),
            lineages: HashMap::new(),
            top_levels: HashMap::new(),
        }
    }

    pub(crate) fn into_consulted(self) -> Consulted {
        self.consulted
    }

    pub(crate) fn spend(&mut self, steps: usize) {
        self.steps += steps;
    }

    pub(crate) fn is_over_budget(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// The project's files, for a question about `stem` alone.
    fn consult(&mut self, stem: &str) -> &'p Files {
        self.spend(1);
        if !self.consulted.stems.contains(stem) {
            self.consulted.stems.insert(stem.to_owned());
        }
        self.files
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.spend(1);
        if self.depth == MAX_DEPTH || self.is_over_budget() {
            return None;
        }
        self.depth += 1;
        let done = work(self);
        self.depth -= 1;
        Some(done)
    }
}

//! A checkout's Python files as they read at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use phasebench_language::is_test_file;
use phasebench_language::python::is_python;
use phasebench_links::{Link, Module, Project};
use phasebench_trace::{Change, Contents, Entry, FileKind, Hash, Result, Tree};

use crate::cache::{self, Cache};
use crate::renames::renames;

/// How much source each cache stands for. Starting projects share most of their modules.
const CACHED_MODULE_BYTES: u64 = 32 << 20;
const CACHED_PROJECT_BYTES: u64 = 128 << 20;

/// A step that changed Python files.
pub(super) struct Transition<'a> {
    pub(super) number: usize,
    pub(super) before: &'a Arc<Project>,
    pub(super) after: Project,
    pub(super) changed: BTreeSet<&'a str>,
    /// New path to old path.
    pub(super) renames: BTreeMap<&'a str, &'a str>,
}

/// Makes projects, and remembers the starting ones and their modules. An edited file is seldom seen twice.
pub(crate) struct Projects {
    modules: Cache<Option<Arc<Module>>>,
    starts: Cache<Arc<Project>>,
}

impl Default for Projects {
    fn default() -> Self {
        Self {
            modules: cache::with_capacity(CACHED_MODULE_BYTES),
            starts: cache::with_capacity(CACHED_PROJECT_BYTES),
        }
    }
}

impl Projects {
    pub(crate) fn shared_start(
        &self,
        hash: Hash,
        tree: &Tree,
        contents: &dyn Contents,
    ) -> Result<Arc<Project>> {
        Ok(self.starts.get_or_insert_with(&hash, || self.start(tree, contents))?.0)
    }

    /// With the size of its source.
    pub(super) fn start(&self, tree: &Tree, contents: &dyn Contents) -> Result<(Arc<Project>, usize)> {
        let mut project = Project::new();
        let mut total = 0;
        for (path, entry) in tree.iter().filter(|(path, _)| is_python(path)) {
            let (module, bytes) = self.starting_module(entry, contents)?;
            read(&mut project, path, module);
            total += bytes;
        }
        // Analysed now, the links are shared by every copy.
        for path in project.files() {
            counted_links(&project, path);
        }
        Ok((Arc::new(project), total))
    }

    fn starting_module(
        &self,
        entry: &Entry,
        contents: &dyn Contents,
    ) -> Result<(Option<Arc<Module>>, usize)> {
        match entry.kind {
            // A file may have the same content as a link's target.
            FileKind::Symlink => parse(entry, contents),
            _ => self.modules.get_or_insert_with(&entry.hash, || parse(entry, contents)),
        }
    }
}

/// `None` if no Python file changed.
pub(super) fn advance<'a>(
    before: &'a Arc<Project>,
    number: usize,
    changes: &[&'a Change],
    contents: &dyn Contents,
) -> Result<Option<Transition<'a>>> {
    let changes: Vec<_> = changes.iter().copied().filter(|change| is_python(&change.path)).collect();
    if changes.is_empty() {
        return Ok(None);
    }
    let renames = renames(&changes);
    let mut after = Project::clone(before);
    for change in &changes {
        let path = change.path.as_str();
        match (&change.after, renames.get(path)) {
            (None, _) => after.remove(path),
            (Some(_), Some(old)) => read(&mut after, path, before.module(old).cloned()),
            (Some(entry), None) => read(&mut after, path, parse(entry, contents)?.0),
        }
    }
    let changed = changes.iter().map(|change| change.path.as_str()).collect();
    Ok(Some(Transition { number, before, after, changed, renames }))
}

/// What a test file uses is no drift, so it is never analysed.
pub(super) fn counted_links<'a>(project: &'a Project, path: &str) -> &'a [Link] {
    if is_test_file(path) { &[] } else { project.links_of(path) }
}

/// With the size of its source.
fn parse(entry: &Entry, contents: &dyn Contents) -> Result<(Option<Arc<Module>>, usize)> {
    if entry.kind == FileKind::Symlink {
        return Ok((None, 0));
    }
    let source = contents.text(&entry.hash)?;
    Ok((Module::parse(&source).map(Arc::new), source.len()))
}

/// A file that doesn't parse keeps its last good reading. If it never had one, nothing is missing from it.
fn read(project: &mut Project, path: &str, module: Option<Arc<Module>>) {
    match module {
        Some(module) => project.set(path, module),
        None if project.module(path).is_none() => project.set(path, Arc::new(Module::unreadable())),
        None => {}
    }
}

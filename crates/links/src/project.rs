//! A set of files whose links are worked out on demand and kept until something they rest on changes.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::check::links_of;
use crate::files::{Files, folders, stem};
use crate::link::{Definition, Link};
use crate::module::Module;
use crate::resolve::{Consulted, Index, Resolver};

/// Cloning copies three pointers, and clones share every analysis made before they part.
#[derive(Clone, Debug, Default)]
pub struct Project {
    files: Arc<Files>,
    index: Arc<OnceLock<Index>>,
    analyses: Arc<BTreeMap<Arc<str>, Arc<OnceLock<Analysis>>>>,
}

#[derive(Debug)]
struct Analysis {
    links: Vec<Link>,
    consulted: Consulted,
}

impl Project {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces the `.py` file at `path`.
    pub fn set(&mut self, path: &str, module: Arc<Module>) {
        let new_folders = folders(path).filter(|folder| !self.files.has_folder(folder));
        let changed: Vec<_> = new_folders.chain([stem(path)]).collect();
        let path = Arc::<str>::from(path);
        Arc::make_mut(&mut self.files).modules.insert(path.clone(), module);
        self.forget(&changed);
        Arc::make_mut(&mut self.analyses).insert(path, Arc::default());
    }

    pub fn remove(&mut self, path: &str) {
        let files = Arc::make_mut(&mut self.files);
        if files.modules.remove(path).is_none() {
            return;
        }
        let lost_folders = folders(path).filter(|folder| !files.has_folder(folder));
        let changed: Vec<_> = lost_folders.chain([stem(path)]).collect();
        files.removed.extend(changed.iter().map(|&stem| stem.to_owned()));
        self.forget(&changed);
        Arc::make_mut(&mut self.analyses).remove(path);
    }

    /// Drops the analyses that looked at these stems. So go those not yet made that a clone
    /// shares, since it would fill them in from other files.
    fn forget(&mut self, stems: &[&str]) {
        self.index = Arc::default();
        for analysis in Arc::make_mut(&mut self.analyses).values_mut() {
            let is_shared = Arc::strong_count(analysis) > 1;
            if analysis.get().map_or(is_shared, |made| made.consulted.includes_any(stems)) {
                *analysis = Arc::default();
            }
        }
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.files, &self.index)
    }

    pub fn module(&self, path: &str) -> Option<&Arc<Module>> {
        self.files.modules.get(path)
    }

    /// Sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path)
    }

    /// The links in which `path` is the using file, sorted by key.
    pub fn links_of(&self, path: &str) -> &[Link] {
        let (Some(file), Some(analysis)) = (self.files.get(path), self.analyses.get(path)) else {
            return &[];
        };
        let analysis = analysis.get_or_init(|| {
            let mut resolver = self.resolver();
            let links = links_of(file, &mut resolver);
            Analysis { links, consulted: resolver.into_consulted() }
        });
        &analysis.links
    }

    /// Sorted by key.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.files().flat_map(|path| self.links_of(path))
    }

    /// The files, removed ones included, whose links may differ from those in `earlier`, of which
    /// this project is a changed clone. Sorted.
    pub fn affected_since<'a>(&'a self, earlier: &'a Project) -> Vec<&'a str> {
        let is_shared = |path: &str| match (self.analyses.get(path), earlier.analyses.get(path)) {
            (Some(now), Some(then)) => Arc::ptr_eq(now, then),
            _ => false,
        };
        let removed = earlier.files().filter(|path| self.module(path).is_none());
        let mut affected: Vec<_> = self.files().filter(|path| !is_shared(path)).chain(removed).collect();
        affected.sort_unstable();
        affected
    }

    /// The other files that `path` imports, and those that define what it imports. Sorted.
    pub fn imports(&self, path: &str) -> Vec<String> {
        let imported = self.files.get(path).map(|file| self.resolver().imported_files(file));
        imported.into_iter().flatten().collect()
    }

    /// Where `f`, `Class` or `Class.member` of that file is defined; the module for an empty symbol.
    pub fn definition(&self, file: &str, symbol: &str) -> Option<Definition> {
        let mut resolver = self.resolver();
        let origin = resolver.symbol(self.files.get(file)?, symbol)?;
        Some(resolver.definition(origin))
    }

    /// Whether a class has that member, inherited or not, or a function that parameter. `None` if
    /// the symbol is neither, or may have it unseen, through `**kwargs` or an unknown base.
    pub fn has_member(&self, file: &str, symbol: &str, member: &str) -> Option<bool> {
        let mut resolver = self.resolver();
        let origin = resolver.symbol(self.files.get(file)?, symbol)?;
        resolver.has_member(&origin, member)
    }
}

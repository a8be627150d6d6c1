//! What only a pass over every file can tell. It is made once for a state of the project, when first needed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::value::Value;
use super::{ClassRef, Resolver};
use crate::files::{File, Files};

/// A file's path, and the class's place among that file's.
type ClassId = (Arc<str>, usize);

#[derive(Debug, Default)]
pub(crate) struct Index {
    /// The classes that name each class as a base.
    subclasses: HashMap<ClassId, Vec<ClassId>>,
    /// The files that put an attribute of that name on something from outside it.
    storers: HashMap<String, Vec<Arc<str>>>,
    /// The files that do so under a computed name.
    computed_storers: Vec<Arc<str>>,
}

impl Index {
    fn of(files: &Files) -> Self {
        // Working out a base may ask for the index itself. An empty one can only let more bases through.
        let empty = OnceLock::from(Self::default());
        let mut resolver = Resolver::new(files, &empty);
        let mut index = Self::default();
        for (path, module) in &files.modules {
            resolver.steps = 0;
            let file = File { path, module };
            for (id, class) in module.classes.iter().enumerate() {
                for base in &class.bases {
                    if let Value::Class(base) = resolver.base_value(file, base) {
                        let key = (base.file.path.into(), base.id);
                        index.subclasses.entry(key).or_default().push((Arc::clone(path), id));
                    }
                }
            }
            for name in module.foreign_stores.keys().chain(&module.backrefs) {
                index.storers.entry(name.clone()).or_default().push(Arc::clone(path));
            }
            if !module.computed_stores.is_empty() {
                index.computed_storers.push(Arc::clone(path));
            }
        }
        index
    }
}

impl<'p> Resolver<'p> {
    /// Makes the analysis depend on every file, so it is only for confirming a mismatch.
    fn index(&mut self) -> &'p Index {
        self.consulted.everything = true;
        self.index.get_or_init(|| Index::of(self.files))
    }

    /// The files that may put that attribute on something from outside it. One may come twice.
    pub(super) fn storers_of(&mut self, name: &str) -> impl Iterator<Item = File<'p>> + use<'p> {
        let index = self.index();
        let files = self.files;
        let paths = index.storers.get(name).into_iter().flatten().chain(&index.computed_storers);
        paths.filter_map(|path| files.get(path))
    }

    /// The class, and all that have it among their bases at any depth.
    pub(super) fn descendants(&mut self, class: ClassRef<'p>) -> Vec<ClassRef<'p>> {
        let index = self.index();
        let mut seen = HashSet::from([(class.file.path, class.id)]);
        let mut found = vec![class];
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            let children = index.subclasses.get(&(parent.file.path.into(), parent.id)).into_iter().flatten();
            let unseen = children.filter(|(path, id)| seen.insert((path, *id)));
            found.extend(
                unseen.filter_map(|(path, id)| Some(ClassRef { file: self.files.get(path)?, id: *id })),
            );
            next += 1;
        }
        found
    }
}

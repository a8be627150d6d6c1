//! Inheritance.

use std::rc::Rc;

use super::value::Value;
use super::{Base, MAX_DEPTH, Resolver, library};
use crate::files::File;
use crate::module::{Binding, Class};
use crate::signature::Arguments;
use crate::term::Term;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ClassRef<'p> {
    pub file: File<'p>,
    pub id: usize,
}

impl<'p> ClassRef<'p> {
    pub(crate) fn class(self) -> &'p Class {
        &self.file.module.classes[self.id]
    }

    /// What its body binds under that name.
    pub(crate) fn declared(self, name: &str) -> Option<&'p [Binding]> {
        self.file.module.bindings(self.class().scope, name)
    }

    pub(super) fn declaration_count(self) -> usize {
        self.file.module.scopes[self.class().scope].names.len()
    }

    /// The names that its body binds, in source order.
    pub(super) fn declarations(self) -> Vec<(&'p str, &'p Binding)> {
        let names = &self.file.module.scopes[self.class().scope].names;
        let mut declarations: Vec<_> =
            names.iter().filter_map(|(name, bindings)| Some((name.as_str(), bindings.first()?))).collect();
        declarations.sort_by_key(|(name, binding)| (binding.holds, *name));
        declarations
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ancestor<'p> {
    Project(ClassRef<'p>),
    Library(Base),
    /// A base from outside, which comes in its place and may have any member.
    Unknown,
    /// A metaclass or decorator, which may add any member and change the constructor.
    Altered,
    /// An `__init_subclass__` that may add any member.
    Open,
    /// A metaclass, or a class with `__init_subclass__`, that adds only members which it names.
    Hook(ClassRef<'p>),
}

impl<'p> Ancestor<'p> {
    /// Whether two of these may be different classes, each with any member.
    pub(super) fn is_opaque(&self) -> bool {
        matches!(self, Ancestor::Unknown | Ancestor::Library(Base::Message))
    }

    pub(crate) fn project(&self) -> Option<ClassRef<'p>> {
        match *self {
            Ancestor::Project(class) => Some(class),
            _ => None,
        }
    }
}

impl<'p> Resolver<'p> {
    /// The class and its ancestors, in the order in which Python searches them.
    pub(crate) fn lineage(&mut self, class: ClassRef<'p>) -> Rc<[Ancestor<'p>]> {
        self.spend(1);
        let key = (class.file.path, class.id);
        if let Some(known) = self.lineages.get(&key) {
            return known.clone();
        }
        // This stays if the class inherits from itself or has too many ancestors.
        let unsure: Rc<[_]> = Rc::new([Ancestor::Project(class), Ancestor::Unknown]);
        self.lineages.insert(key, unsure.clone());
        let lineage = self.deeper(|resolver| resolver.linearise(class)).flatten().map_or(unsure, Rc::from);
        self.lineages.insert(key, lineage.clone());
        lineage
    }

    fn linearise(&mut self, class: ClassRef<'p>) -> Option<Vec<Ancestor<'p>>> {
        let mut lineage = vec![Ancestor::Project(class)];
        for base in &class.class().bases {
            for ancestor in self.ancestors_through(class.file, base) {
                // A shared ancestor comes after all that inherit from it.
                lineage.retain(|earlier| *earlier != ancestor || ancestor.is_opaque());
                lineage.push(ancestor);
            }
            if lineage.len() > MAX_DEPTH || lineage[0] != Ancestor::Project(class) {
                return None;
            }
        }
        lineage.extend(self.is_decorated(class).then_some(Ancestor::Altered));
        lineage.extend(self.hooks(class));
        Some(lineage)
    }

    pub(super) fn base_value(&mut self, file: File<'p>, base: &'p Term) -> Value<'p> {
        match base {
            Term::Subscript(generic, _) => self.evaluate(file, generic),
            _ => self.evaluate(file, base),
        }
    }

    fn ancestors_through(&mut self, file: File<'p>, base: &'p Term) -> Vec<Ancestor<'p>> {
        match self.base_value(file, base) {
            Value::Class(base) => self.lineage(base).to_vec(),
            Value::Library("enum", "IntEnum" | "StrEnum" | "IntFlag") => {
                vec![Ancestor::Library(Base::Scalar), Ancestor::Library(Base::Enum)]
            }
            Value::Library(package, name) => {
                vec![Base::named(package, name).map_or(Ancestor::Unknown, Ancestor::Library)]
            }
            _ => vec![Ancestor::Unknown],
        }
    }

    /// Whether it has a decorator that may have made anything of it.
    fn is_decorated(&mut self, class: ClassRef<'p>) -> bool {
        let mut decorators = class.class().decorators.iter().map(|decorator| decorator.without_call().0);
        decorators.any(|term| match self.evaluate(class.file, term) {
            Value::Library("dataclasses", "dataclass") => false,
            Value::Library(package, name) => !library::is_transparent(package, name),
            _ => true,
        })
    }

    /// The arguments of its `@dataclass`, if it has one.
    pub(super) fn dataclass_options(&mut self, class: ClassRef<'p>) -> Option<Arguments> {
        let mut decorators = class.class().decorators.iter().map(Term::without_call);
        let found = decorators
            .find(|(term, _)| self.evaluate(class.file, term) == Value::Library("dataclasses", "dataclass"));
        Some(found?.1.cloned().unwrap_or_default())
    }

    pub(super) fn inherits(&mut self, class: ClassRef<'p>, base: ClassRef<'p>) -> bool {
        self.lineage(class).contains(&Ancestor::Project(base))
    }

    pub(crate) fn has_base(&mut self, class: ClassRef<'p>, wanted: impl Fn(Base) -> bool) -> bool {
        self.lineage(class)
            .iter()
            .any(|ancestor| matches!(*ancestor, Ancestor::Library(base) if wanted(base)))
    }

    /// Whether calling the class is sure to give one of its instances.
    pub(super) fn makes_instances(&mut self, class: ClassRef<'p>) -> bool {
        self.lineage(class).iter().filter_map(Ancestor::project).all(|ancestor| {
            ancestor.declared("__new__").is_none()
                && !self.is_decorated(ancestor)
                && self.leaves_calls_to_type(ancestor)
        })
    }

    /// Whether the project gives its metaclass no `__call__`. One from outside is trusted as a base is.
    fn leaves_calls_to_type(&mut self, class: ClassRef<'p>) -> bool {
        let metaclass = class.class().metaclass.as_ref().map(|term| self.evaluate(class.file, term));
        let Some(Value::Class(metaclass)) = metaclass else { return true };
        self.lineage(metaclass)
            .iter()
            .filter_map(Ancestor::project)
            .all(|part| part.declared("__call__").is_none())
    }
}

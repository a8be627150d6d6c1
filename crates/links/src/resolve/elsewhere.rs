//! Members that a class lacks, but that other code or a subclass may supply.

use super::members::find_member;
use super::value::{Lookup, Value};
use super::{Ancestor, Base, ClassRef, Resolver};
use crate::files::File;

impl<'p> Resolver<'p> {
    /// Whether some file puts the attribute on the class, its instances or the module from outside.
    pub(crate) fn is_added_elsewhere(&mut self, user: File<'p>, object: &Value<'p>, name: &str) -> bool {
        let is_mapped = |base| matches!(base, Base::Declarative | Base::SqlModel);
        let takes_backrefs = matches!(*object, Value::Class(class) | Value::Instance(class) if self.has_base(class, is_mapped));
        // What a test assigns is there for that test alone.
        self.storers_of(name).filter(|file| *file == user || !file.is_test()).any(|file| {
            let mut stores = file.module.foreign_stores.get(name).into_iter().flatten();
            (takes_backrefs && file.module.backrefs.iter().any(|backref| backref == name))
                || stores.any(|target| {
                    let target = self.evaluate(file, target);
                    self.may_be_same(object, &target, file == user)
                })
                || file.module.computed_stores.iter().any(|target| {
                    let target = self.evaluate(file, target);
                    !target.is_of_unknown_class() && self.may_be_same(object, &target, false)
                })
        })
    }

    /// A target of unknown class counts only in the using file: far off, it is seldom the same.
    fn may_be_same(&mut self, object: &Value<'p>, target: &Value<'p>, is_near: bool) -> bool {
        match (object, target) {
            (&Value::Instance(class), _) if self.has_base(class, Base::refuses_new_attributes) => false,
            // A hook stores on a class that it knows only as a parameter or a result.
            (&(Value::Class(class) | Value::Instance(class)), _)
                if self.may_be_hook_target(class, target) =>
            {
                true
            }
            (Value::Class(_), Value::Instance(_)) => false,
            (
                &(Value::Class(one) | Value::Instance(one)),
                &(Value::Class(other) | Value::Instance(other)),
            ) => self.inherits(one, other) || self.inherits(other, one),
            (Value::Instance(_), _) if target.is_of_unknown_class() => is_near,
            _ => object == target,
        }
    }

    fn may_be_hook_target(&mut self, class: ClassRef<'p>, target: &Value<'p>) -> bool {
        self.lineage(class).iter().any(|ancestor| match *ancestor {
            Ancestor::Hook(hook) => target.is_of_unknown_class() || *target == Value::Instance(hook),
            _ => false,
        })
    }

    /// For each subclass, what it and its other bases have under that name.
    pub(crate) fn lookups_below(&mut self, class: ClassRef<'p>, name: &str) -> Vec<Lookup<'p>> {
        let own = self.lineage(class);
        let mut lookups = Vec::new();
        for other in self.descendants(class) {
            let lineage = self.lineage(other);
            if lineage.contains(&Ancestor::Project(class)) {
                let added: Vec<_> =
                    lineage.iter().copied().filter(|ancestor| !own.contains(ancestor)).collect();
                lookups.push(find_member(&added, name));
            }
        }
        lookups
    }
}

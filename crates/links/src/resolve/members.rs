//! Attributes of classes and their instances.

use super::value::{Callable, FunctionKind, Lookup, Origin, Receiver, Value};
use super::{Ancestor, ClassRef, Resolver};
use crate::module::{Binding, Source};
use crate::signature::Literal;

impl<'p> ClassRef<'p> {
    /// What its methods assign under that name.
    fn assigned(self, name: &str) -> &'p [Binding] {
        self.class().attributes.get(name).map_or(&[], Vec::as_slice)
    }

    /// Where it defines that member: in its body, or failing that in its methods.
    pub(super) fn bindings(self, name: &str) -> &'p [Binding] {
        self.declared(name).unwrap_or(self.assigned(name))
    }

    fn own_member(self, name: &str) -> Option<Origin<'p>> {
        let declared = self.file.module.scopes[self.class().scope].names.get_key_value(name);
        let (name, _) = declared.or_else(|| self.class().attributes.get_key_value(name))?;
        Some(Origin::Member { class: self, name })
    }

    /// Whether it or its instances can have attributes that its source doesn't name.
    pub(super) fn is_open(self) -> bool {
        self.has_unnamed_members()
            || ["__getattr__", "__getattribute__"].iter().any(|hook| self.declared(hook).is_some())
    }

    fn has_unnamed_members(self) -> bool {
        let options = &self.class().options;
        self.class().open
            || self.declared("__table__").is_some()
            || options.unpacks_keywords
            || options
                .keyword("extra")
                .is_some_and(|extra| !matches!(extra, Literal::Text(text) if text != "allow"))
    }
}

pub(super) fn find_member<'p>(lineage: &[Ancestor<'p>], name: &str) -> Lookup<'p> {
    search(lineage, name, ClassRef::is_open)
}

fn search<'p>(lineage: &[Ancestor<'p>], name: &str, may_have_more: fn(ClassRef<'p>) -> bool) -> Lookup<'p> {
    let mut is_open = false;
    for ancestor in lineage {
        match *ancestor {
            Ancestor::Project(class) => match class.own_member(name) {
                Some(origin) => return Lookup::Found(origin),
                None => is_open |= may_have_more(class),
            },
            Ancestor::Library(base) if base.may_have(name) => return Lookup::Unsure,
            Ancestor::Library(_) => {}
            Ancestor::Unknown => return Lookup::Unsure,
            Ancestor::Altered | Ancestor::Open => is_open = true,
            Ancestor::Hook(hook) => is_open |= hook.own_member(name).is_some(),
        }
    }
    if is_open { Lookup::Unsure } else { Lookup::Missing }
}

impl<'p> Resolver<'p> {
    /// An attribute of a class, an instance or `super()`.
    pub(crate) fn member(&mut self, object: &Value<'p>, name: &str) -> Lookup<'p> {
        match *object {
            // `__getattr__` serves instances, and not their class.
            Value::Class(class) => search(&self.lineage(class), name, ClassRef::has_unnamed_members),
            Value::Instance(class) => find_member(&self.lineage(class), name),
            Value::Super(class) => find_member(&self.lineage(class)[1..], name),
            _ => Lookup::Unsure,
        }
    }

    pub(super) fn member_value(&mut self, object: &Value<'p>, name: &str) -> Value<'p> {
        let (&Value::Class(class) | &Value::Instance(class) | &Value::Super(class)) = object else {
            return Value::Unknown;
        };
        let Lookup::Found(Origin::Member { class: owner, name }) = self.member(object, name) else {
            return self.fallback_value(object, name).unwrap_or(Value::Unknown);
        };
        let is_instance = !matches!(object, Value::Class(_));
        let is_method = owner.declared(name).is_some_and(|bindings| bindings.iter().all(is_function));
        match self.stored_member(owner, name) {
            Value::Callable(mut method) if is_method => {
                method.receiver = Some(Receiver { class, owner, is_instance });
                match method.variants.iter().any(|variant| variant.kind == FunctionKind::Property) {
                    true if is_instance => self.callable_result(&method, None),
                    true => Value::Unknown,
                    false => Value::Callable(method),
                }
            }
            nested @ Value::Class(_) => nested,
            // Whether a function kept in a variable gets `self` depends on how it got there.
            Value::Callable(_) => Value::Unknown,
            // On the class, a model's field is a column or a descriptor.
            _ if !is_instance => Value::Unknown,
            Value::Instance(held) if self.is_descriptor(owner, name, held) => Value::Unknown,
            value => self.specialised(value, class, owner),
        }
    }

    /// The instance that `__getattr__` gives for a name that nothing else supplies.
    fn fallback_value(&mut self, object: &Value<'p>, name: &str) -> Option<Value<'p>> {
        let &Value::Instance(class) = object else { return None };
        let lineage = self.lineage(class);
        find_member(&lineage, "__getattr__").found()?;
        if name.starts_with('_')
            || !matches!(search(&lineage, name, ClassRef::has_unnamed_members), Lookup::Missing)
        {
            return None;
        }
        let fallback = self.member_value(object, "__getattr__");
        let value @ Value::Instance(_) = self.result_of(fallback) else { return None };
        let is_supplied = self.storers_of(name).any(|file| file.module.foreign_stores.contains_key(name))
            || self.lookups_below(class, name).iter().any(|lookup| matches!(lookup, Lookup::Found(_)));
        (!is_supplied).then_some(value)
    }

    /// The getter, if that attribute of an instance is a property.
    pub(crate) fn getter(&mut self, object: &Value<'p>, name: &str) -> Option<Callable<'p>> {
        let &Value::Instance(class) = object else { return None };
        let Origin::Member { class: owner, name } = self.member(object, name).found()? else { return None };
        let Value::Callable(getter) = self.stored_member(owner, name) else { return None };
        let receiver = Some(Receiver { class, owner, is_instance: true });
        getter
            .variants
            .iter()
            .all(|variant| variant.kind == FunctionKind::Property)
            .then_some(Callable { receiver, ..getter })
    }

    pub(super) fn is_annotated(&mut self, object: &Value<'p>, name: &str) -> bool {
        let Lookup::Found(Origin::Member { class, name }) = self.member(object, name) else { return false };
        class.bindings(name).iter().any(|binding| matches!(binding.source, Source::Declared { .. }))
    }

    fn is_descriptor(&mut self, owner: ClassRef<'p>, name: &str, held: ClassRef<'p>) -> bool {
        owner.declared(name).is_some()
            && matches!(find_member(&self.lineage(held), "__get__"), Lookup::Found(_))
    }

    /// What the class itself keeps under that name. An annotation speaks for every assignment.
    pub(super) fn stored_member(&mut self, class: ClassRef<'p>, name: &str) -> Value<'p> {
        let declared = class.declared(name).unwrap_or_default();
        let assigned = class.assigned(name);
        let mut bindings = declared.iter().chain(assigned);
        if let Some(annotated) = bindings.find(|binding| matches!(binding.source, Source::Declared { .. })) {
            return self.bound_value(class.file, annotated);
        }
        match self.joined(class.file, declared) {
            Value::Callable(property)
                if property.variants.iter().all(|variant| variant.kind == FunctionKind::Property) =>
            {
                Value::Callable(property)
            }
            value => match value.join(self.joined(class.file, assigned)) {
                // A placeholder for what a subclass or a caller sets.
                Value::Nothing => Value::Unknown,
                value => value,
            },
        }
    }
}

fn is_function(binding: &Binding) -> bool {
    matches!(binding.source, Source::Function(_))
}

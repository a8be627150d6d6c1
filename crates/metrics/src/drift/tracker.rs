//! Follows the links between files from step to step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use phasebench_links::{Definition, Link, LinkKey, Project, Use};

use super::Drift;
use super::mend::Authorship;
use super::projects::{Transition, counted_links};
use crate::DriftedLink;

pub(super) struct Tracker<'a> {
    start: &'a Project,
    /// The first name of each renamed file, under which its links stay.
    first_names: HashMap<String, String>,
    touched: BTreeMap<LinkKey, LinkState>,
}

#[derive(Default)]
struct LinkState {
    /// The mismatch that the link has now.
    open: Option<DriftedLink>,
    /// The use that `open` describes.
    open_use: Option<Use>,
    /// The files as they were when the link last matched, if a change to one of its ends then broke it.
    /// Bringing the other end into line is following through, whoever first wrote it.
    matched_in: Option<Arc<Project>>,
    /// Ending the open mismatch has taken a rewrite of the agent's own work.
    reworked: bool,
    /// The first mismatch that ended in that way.
    mended: Option<DriftedLink>,
}

/// One link on both sides of a step. Its using file may have been renamed in between.
#[derive(Default)]
pub(super) struct Sides<'a> {
    pub(super) before: Option<&'a Link>,
    pub(super) after: Option<&'a Link>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(start: &'a Project) -> Self {
        Self { start, first_names: HashMap::new(), touched: BTreeMap::new() }
    }

    pub(super) fn observe(&mut self, step: &Transition) {
        for (new, old) in &step.renames {
            let first = self.first_names.remove(*old).unwrap_or_else(|| (*old).to_owned());
            self.first_names.insert((*new).to_owned(), first);
        }
        let mut files = BTreeSet::from_iter(step.after.affected_since(step.before));
        files.extend(&step.changed);
        for old in step.renames.values() {
            files.remove(old);
        }
        for file in files {
            let old_name = step.renames.get(file).copied().unwrap_or(file);
            let mut links = BTreeMap::<_, Sides>::new();
            for link in counted_links(step.before, old_name) {
                links.entry(target(link)).or_default().before = Some(link);
            }
            for link in counted_links(&step.after, file) {
                links.entry(target(link)).or_default().after = Some(link);
            }
            for (target, sides) in links.into_iter().filter(|(_, sides)| sides.before != sides.after) {
                self.observe_link(step, file, target, &sides);
            }
        }
    }

    fn observe_link(&mut self, step: &Transition, file: &str, (module, symbol): (&str, &str), sides: &Sides) {
        let first_name = self.first_names.get(file).map_or(file, String::as_str);
        let in_fixture = self.start.links_of(first_name).iter().find(|link| target(link) == (module, symbol));
        let [broken_before, broken_now] =
            [sides.before, sides.after].map(|link| new_mismatches(link, in_fixture));
        if broken_before.is_empty() && broken_now.is_empty() && !is_touched(step, file, sides) {
            return;
        }
        let key = LinkKey {
            using_file: first_name.into(),
            target_module: module.into(),
            target_symbol: symbol.into(),
        };
        let state = self.touched.entry(key).or_default();
        let uses = |link: Option<&Link>| link.map_or(0, |link| link.uses.len());
        if broken_before.is_empty() && !broken_now.is_empty() && uses(sides.after) <= uses(sides.before) {
            state.matched_in = Some(Arc::clone(step.before));
        }
        let authorship = match &state.matched_in {
            Some(start) if start.module(file).is_some() => Authorship { start, step, file, first_name: file },
            _ => Authorship { start: self.start, step, file, first_name },
        };
        // While the symbol is still missing, dropping one use of it mends nothing.
        let still_missing =
            !broken_now.is_empty() && sides.after.is_some_and(|link| link.definition.is_none());
        let mends = !still_missing && broken_now.len() < broken_before.len();
        state.reworked |= mends && authorship.reworked(sides, &broken_before);
        match sides.after.zip(broken_now.first()) {
            Some((link, site)) => state.keep_open(step.number, link, site),
            None => state.close(step.number),
        }
    }

    pub(super) fn finish(self) -> Drift {
        let touched = self.touched.len();
        Drift {
            touched,
            drifted: self.touched.into_values().filter_map(|it| it.open.or(it.mended)).collect(),
        }
    }
}

impl LinkState {
    fn keep_open(&mut self, step: usize, link: &Link, site: &Use) {
        let known = link.definition.as_ref().or(link.owner.as_ref());
        let earlier = self.open_use.replace(site.clone());
        let is_same = earlier.is_some_and(|it| it.tree == site.tree && it.mismatch == site.mismatch);
        self.open = Some(DriftedLink {
            step: self.open.as_ref().filter(|_| is_same).map_or(step, |open| open.step),
            mended_step: None,
            file: link.key.using_file.clone(),
            line: Some(site.line as usize),
            target_file: known.map_or_else(|| format!("{}.py", link.key.target_module), |it| it.file.clone()),
            target_symbol: link.key.target_symbol.clone(),
            reason: site.mismatch.clone().unwrap_or_default(),
        });
    }

    fn close(&mut self, step: usize) {
        if let Some(open) = self.open.take().filter(|_| self.reworked) {
            self.mended.get_or_insert(DriftedLink { mended_step: Some(step), ..open });
        }
        self.reworked = false;
        self.matched_in = None;
    }
}

fn target(link: &Link) -> (&str, &str) {
    (&link.key.target_module, &link.key.target_symbol)
}

/// The uses that disagree with the definition, less one for each that did so in the fixture.
fn new_mismatches<'a>(link: Option<&'a Link>, in_fixture: Option<&Link>) -> Vec<&'a Use> {
    let broken = |site: &&Use| site.mismatch.is_some();
    let mut sites: Vec<_> = link.iter().flat_map(|link| &link.uses).filter(broken).collect();
    // Defining a symbol that the fixture lacked, but not as the fixture uses it, is the agent's doing.
    let same_kind =
        |old: &&Link| link.is_some_and(|link| link.definition.is_some() == old.definition.is_some());
    for old in in_fixture.filter(same_kind).iter().flat_map(|link| &link.uses).filter(broken) {
        let same_use = sites.iter().position(|site| site.tree == old.tree);
        if let Some(index) = same_use.or_else(|| sites.iter().position(|site| site.mismatch == old.mismatch))
        {
            sites.remove(index);
        }
    }
    sites
}

/// Whether the step changed the syntax tree at either end.
fn is_touched(step: &Transition, file: &str, sides: &Sides) -> bool {
    let [uses_before, uses_after] = [sides.before, sides.after].map(|link| {
        let mut trees: Vec<_> = link.iter().flat_map(|link| &link.uses).map(|site| site.tree).collect();
        trees.sort_unstable();
        trees
    });
    let is_changed = |definition: &Definition| {
        let [before, after] = [step.before, &step.after]
            .map(|side| side.definition(&definition.file, &definition.symbol).map(|it| it.tree));
        before != after
    };
    let mut definitions = sides.before.iter().chain(&sides.after).filter_map(|link| link.definition.as_ref());
    (step.changed.contains(file) && uses_before != uses_after) || definitions.any(is_changed)
}

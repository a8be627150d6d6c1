//! Interface drift: links whose two ends came to disagree.

mod contract;
mod mend;
mod projects;
mod set_aside;
mod tracker;

use std::sync::Arc;

use phasebench_language::python;
use phasebench_links::Project;
use phasebench_trace::{Change, Contents, ContractItem, Result, Tree};

pub(crate) use projects::Projects;

use crate::DriftedLink;
use contract::Contract;
use set_aside::StepChanges;
use tracker::Tracker;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drift {
    /// How many links were touched. Every drifted link is one of them.
    pub touched: usize,
    pub drifted: Vec<DriftedLink>,
}

/// The drift of making all `changes` in one step, as a task's reference solution does.
/// `None` for a repository that isn't Python.
pub fn drift_of(
    tree: &Tree,
    changes: &[Change],
    contract: &[ContractItem],
    contents: &dyn Contents,
) -> Result<Option<Drift>> {
    let projects = Projects::default();
    let steps = vec![(1, changes.iter().collect())];
    measure(tree, || Ok(projects.start(tree, contents)?.0), steps, contract, contents)
}

/// `start` is called only if one of the changes is to a Python file.
pub(crate) fn measure(
    tree: &Tree,
    start: impl FnOnce() -> Result<Arc<Project>>,
    mut steps: Vec<StepChanges>,
    contract: &[ContractItem],
    contents: &dyn Contents,
) -> Result<Option<Drift>> {
    set_aside::remove_round_trips(&mut steps);
    let changed = || steps.iter().flat_map(|(_, changes)| changes).map(|change| change.path.as_str());
    if !is_python_repository(tree, changed()) {
        return Ok(None);
    }
    if !changed().any(python::is_python) {
        return Ok(Some(Drift::default()));
    }
    let start = start()?;
    let mut links = Tracker::new(&start);
    let mut contract = Contract::new(contract, &start);
    let mut current = Arc::clone(&start);
    for &(number, ref changes) in &steps {
        if let Some(step) = projects::advance(&current, number, changes, contents)? {
            links.observe(&step);
            contract.observe(number, &step.after);
            current = Arc::new(step.after);
        }
    }
    let mut drift = links.finish();
    let of_contract = contract.finish();
    drift.touched += of_contract.touched;
    drift.drifted.extend(of_contract.drifted);
    drift.drifted.sort_by_key(|link| link.step);
    Ok(Some(drift))
}

/// The starting files decide, so that all arms of a task get the same answer. Only where they hold no
/// source at all do the `written` ones.
fn is_python_repository<'a>(tree: &Tree, written: impl Iterator<Item = &'a str>) -> bool {
    python::PROJECT_FILES.iter().any(|file| tree.contains_key(*file))
        || python::is_main_language(tree.keys().map(String::as_str))
            .or_else(|| python::is_main_language(written))
            .unwrap_or(false)
}

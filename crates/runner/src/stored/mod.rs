//! The commands that work on a stored run.

pub(crate) mod curve;
pub(crate) mod fork;
pub(crate) mod judge;
pub(crate) mod merge;
pub(crate) mod rebuild;
pub(crate) mod regrade;
pub(crate) mod reopen;

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The system's own, which every sandbox can read.
pub(crate) fn bash() -> Result<PathBuf> {
    let usual = ["/bin/bash", "/usr/bin/bash"].into_iter().map(PathBuf::from).find(|path| path.is_file());
    usual.or_else(|| which::which("bash").ok()?.canonicalize().ok()).context("bash is not installed")
}

/// The text as one word of a command.
pub fn quoted(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).expect("only a NUL is ever refused").into_owned()
}

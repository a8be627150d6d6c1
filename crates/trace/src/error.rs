use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is not a run's folder: it has no run.json. Name a folder that `bench run` wrote", .0.display())]
    NotARun(PathBuf),
    #[error(
        "{} has format {found}, and this bench reads formats up to {}. Upgrade phasebench to open it",
        path.display(),
        crate::FORMAT
    )]
    NewerFormat { path: PathBuf, found: u64 },
    #[error("{} is damaged: {cause}. Restore it from a copy, or run again into a new folder", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} is damaged: {cause}. Mend or delete the line", path.display())]
    DamagedLine { path: PathBuf, cause: String },
    #[error("{} is in use by another bench process. Wait for it, or choose another --out", .0.display())]
    Locked(PathBuf),
}

/// The input was fine, but something that the work needs is not to be had: a model, a sandbox, a download.
/// It travels inside other errors, and makes the command exit 1 instead of 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

impl Unavailable {
    pub fn because(cause: impl Into<anyhow::Error>) -> anyhow::Error {
        Self(format!("{:#}", cause.into())).into()
    }
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Refuses a newer format before its fields are read, since they may have changed in any way.
pub(crate) fn check_format(path: &Path, json: &[u8]) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u64,
    }
    match serde_json::from_slice(json) {
        Ok(Versioned { format }) if format > crate::FORMAT.into() => {
            Err(Error::NewerFormat { path: path.to_owned(), found: format })
        }
        _ => Ok(()),
    }
}

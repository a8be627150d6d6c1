//! What a reader must know before quoting the run.

use std::collections::BTreeSet;

use phasebench_analysis::Warning;

use super::{Subject, failures, to_the_minute};
use crate::document::{Block, say};

pub(super) const REPLAY_SETTING: &str = "replay_of";

pub(super) fn section(subject: Subject) -> Vec<Block> {
    let sentences = sentences(subject);
    vec![if sentences.is_empty() {
        Block::Text(say!(subject.words, "warning.none"))
    } else {
        Block::List(sentences)
    }]
}

pub(super) fn sentences(subject: Subject) -> Vec<String> {
    those(subject, |_| true)
}

/// The warnings that change what the answer means, and so stand above it.
pub(super) fn cautions(subject: Subject) -> Vec<String> {
    use Warning::{
        CompletionRange, Errors, ImportedErrors, LastingErrors, Memory, Missing, NoSharedTasks, OutOfTime,
        Scripted, SeveralBuilds, Shard,
    };
    those(subject, |warning| {
        matches!(
            warning,
            Scripted { .. }
                | Shard(_)
                | Missing { .. }
                | Errors { .. }
                | ImportedErrors { .. }
                | LastingErrors { .. }
                | CompletionRange { .. }
                | OutOfTime { .. }
                | SeveralBuilds { .. }
                | NoSharedTasks
                | Memory { .. }
        )
    })
}

fn those(subject: Subject, wanted: fn(&Warning) -> bool) -> Vec<String> {
    let words = subject.words;
    let models = subject.arms().iter().map(|arm| &arm.model);
    let local: BTreeSet<_> = models.filter(|model| model.starts_with("local/")).collect();
    let local = (!local.is_empty()).then(|| say!(words, "warning.local", models = words.list(local)));
    let found = subject.findings().warnings.iter().filter(|warning| wanted(warning));
    let found = found.map(|warning| words.warning(warning));
    let left_out = &subject.run.arms_left_out;
    let left_out =
        (!left_out.is_empty()).then(|| say!(words, "warning.arms_left_out", arms = words.some_of(left_out)));
    let episodes = failures::searchers(subject).len();
    let searched = (episodes > 0).then(|| say!(words, "warning.searched", episodes));
    provenance(subject).chain(local).chain(left_out).chain(found).chain(searched).collect()
}

/// What must go wherever a result goes.
pub(super) fn provenance(subject: Subject) -> impl Iterator<Item = String> {
    subject.run.manifest().note.clone().into_iter().chain(replay(subject))
}

pub(super) fn replay(subject: Subject) -> Option<String> {
    let recorded = subject.run.manifest().experiment.settings.get(REPLAY_SETTING)?.as_str()?;
    Some(say!(subject.words, "warning.replay", date = to_the_minute(recorded)))
}

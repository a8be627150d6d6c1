//! `bench show`: a run's episodes, or one episode's story, as text for a terminal.

mod transcript;

use std::path::Path;

use anyhow::{Result, anyhow};
use phasebench_analysis::{Course, Episode, Metric, Run, find_episode};
use phasebench_metrics::Scorer;
use phasebench_trace::{Contents, EpisodeKey, RunFolder};

use self::transcript::Transcript;
use crate::Lang;
use crate::document::{Cell, Table, Words, arm_label, say, terminal};
use crate::story::Story;

const FIGURES: &[Metric] =
    &[Metric::Steps, Metric::DriftCount, Metric::InvalidSteps, Metric::Corrections, Metric::TotalTokens];

/// A line for each episode, under the id that [`show_episode`] takes.
pub fn show_episodes(run: &Run) -> String {
    let words = Lang::En.words();
    let row = |episode: &Episode| {
        let id = words.labelled(&episode.id, episode.scripted);
        let status = episode.scored.numbers.status.to_string();
        let names = [id, status, words.name("outcome", episode.outcome())].map(Cell::text);
        let breaks = run.course(episode).into_iter().flat_map(Course::breaks).map(|(turn, _)| turn.step);
        let broke = run.curve.is_some().then(|| Cell::text(words.list(breaks)));
        names
            .into_iter()
            .chain(FIGURES.iter().map(|metric| figure(episode, *metric, words)))
            .chain(broke)
            .collect()
    };
    let names = ["episode", "status", "outcome"].map(|name| words.name("column", name));
    let figures = FIGURES.iter().map(|metric| words.name("show", metric));
    let columns = names
        .into_iter()
        .chain(figures)
        .chain(run.curve.is_some().then(|| say!(words, "show.broke")))
        .collect();
    terminal::table(
        &Table { title: String::new(), columns, rows: run.episodes.iter().map(row).collect() },
        None,
    )
}

/// Turns, steps, plans and the grade, with each label's evidence. `full` adds prompts, results and diffs.
pub fn show_episode(folder: &RunFolder, id: &str, full: bool) -> Result<String> {
    let words = Lang::En.words();
    let series = folder.fork_series()?;
    let is_named = |(_, fork): &(usize, String)| Path::new(id).ends_with(fork);
    let fork = series.iter().find_map(|series| Some((series, series.ids().find(is_named)?)));
    let (key, trace, course) = match &fork {
        Some((series, (_, fork))) => {
            let trace = folder.forks().trace(fork)?;
            let trace = trace.ok_or_else(|| anyhow!("fork {fork} has not begun: run `bench fork` again"))?;
            let origin = find_episode(folder, &series.episode)?;
            (EpisodeKey { arm: &series.arm, repeat: trace.start().repeat, ..origin }, trace, None)
        }
        None => {
            let key = find_episode(folder, id)?;
            let trace = folder.trace(&key.id())?;
            let trace =
                trace.ok_or_else(|| anyhow!("episode {} has not begun: resume the run first", key.id()))?;
            let course =
                Course::stored_grades(folder, key.task)?.and_then(|grades| Course::of(&trace, &grades));
            (key, trace, course)
        }
    };
    let blobs = folder.blobs();
    let episode = Episode::new(key, Scorer::default().score(&trace, &blobs)?);
    let prompt = |hash: &_| Ok(if full { blobs.text(hash)? } else { String::new() });
    let story = Story::tell(&trace, &episode.scored, course.as_ref(), &blobs, prompt)?;

    let mut transcript = Transcript::new(words, full);
    let EpisodeKey { task, arm, repeat } = key;
    let (arm, model) = (arm_label(arm, words), &arm.model);
    transcript.line(0, &say!(words, "show.heading", task = task.id, suite = task.suite, arm, model, repeat));
    if let Some(file) = folder.manifest().imported.get(&episode.id) {
        transcript.line(0, &say!(words, "show.imported", file));
    }
    if let Some((series, (step, _))) = &fork {
        transcript.line(0, &say!(words, "show.fork", episode = series.episode, step));
    }
    if trace.stages().is_empty() {
        transcript.excerpt(2, &task.prompt);
    }
    transcript.story(&story, &words.name("outcome", episode.outcome()));
    if let Some(cause) = episode.cause() {
        transcript.line(0, &say!(words, "view.cause", cause = words.name("cause", cause)));
    }
    let named =
        |metric: &Metric| format!("{} {}", words.name("show", metric), figure(&episode, *metric, words).text);
    transcript.line(0, &words.list(FIGURES.iter().map(named)));
    if let Some(reason) = &episode.scored.evidence.drift_unmeasured {
        transcript.line(0, reason);
    }
    for gap in &story.gaps {
        transcript.line(0, &say!(words, &format!("unknown.{gap}"), arms = arm));
    }
    Ok(transcript.finish())
}

fn figure(episode: &Episode, metric: Metric, words: &Words) -> Cell {
    let cell =
        metric.of(&episode.scored.numbers).map_or_else(Cell::unknown, |it| words.count_cell(it as usize));
    cell.estimated_if(episode.has_estimated_tokens(), metric.scale())
}

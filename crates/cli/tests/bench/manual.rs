//! The manual leads where it says, and its sample gives what it shows.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, repository};

fn pages() -> Vec<PathBuf> {
    let folders = [repository().to_owned(), repository().join("docs")];
    let files = folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    files.map(|file| file.unwrap().path()).filter(|it| it.extension().is_some_and(|it| it == "md")).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_names_every_page() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for page in pages() {
        let name = page.strip_prefix(repository()).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("]({name})")), "{name}");
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{name}: {link}");
            assert!(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor), "{name}: {link}");
        }
    }
}

#[test]
fn the_sample_replays_to_the_tutorials_verdict_and_says_what_it_is() {
    let project = Project::empty();
    let sample = repository().join("results/sample");
    project.bench(&format!("run -m replay/{} -o out", sample.display())).exits(0);
    assert_eq!(project.read("out/decisions.csv"), fs::read_to_string(sample.join("decisions.csv")).unwrap());
    let tutorial = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let verdict = tutorial.lines().find_map(|line| line.strip_prefix("> ")).unwrap();
    let report = project.read("out/report.md");
    let (above, _) = report.split_once(verdict).unwrap();
    assert!(above.contains("a language model answering through a relay") && above.contains("playback"));
}

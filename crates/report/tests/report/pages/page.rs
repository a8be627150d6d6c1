//! `report.html` in a real browser, from `file://`.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use phasebench_analysis::Run;
use phasebench_report::{Format, Lang, render, write_reports};
use phasebench_trace::{StageFacts, Status, Suite};
use serde_json::json;
use tempfile::tempdir;

use super::browser::Browser;
use super::runs::{self, HOSTILE, MODEL, PYTHON};
use super::{list, take_away};

const DUEL: &str = "#compare?run=0&a=implement-00.react.1";

pub(super) fn page_of(run: &Run) -> PathBuf {
    write_reports(run).unwrap();
    run.folder.path().join("report.html")
}

pub(super) fn rendered(run: &Run, lang: Lang) -> PathBuf {
    let path = run.folder.path().join("rendered.html");
    fs::write(&path, render(std::slice::from_ref(run), Format::Html, lang).unwrap()).unwrap();
    path
}

/// Starting a browser costs more than all that is done in it, so the cases share one.
#[test]
fn the_page_works_in_chromium() {
    let mut browser = Browser::start();
    let cases: [fn(&mut Browser); 17] = [
        stages_are_told_in_their_places,
        a_number_leads_to_its_episodes_and_back,
        a_number_lists_only_the_episodes_that_count,
        marks_stand_where_they_happened,
        the_keyboard_moves_through_a_comparison,
        it_follows_the_theme_and_fits_a_phone,
        markup_stays_text,
        what_is_unknown_is_neither_zero_nor_an_error,
        the_views_speak_chinese,
        traces_overflow_into_files,
        list::every_number_opens_just_its_episodes,
        list::the_list_keeps_its_state_and_its_place,
        list::a_fork_tells_its_own_story,
        list::the_grade_leads_with_the_assertion_in_either_language,
        take_away::the_decision_fits_the_first_screen,
        take_away::figures_download_and_tables_copy,
        take_away::tables_fit_paper_and_keep_their_labels_on_a_phone,
    ];
    for case in cases {
        case(&mut browser);
        assert!(browser.problems.is_empty(), "{:?}", browser.problems);
    }
}

fn stages_are_told_in_their_places(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let mut manifest = runs::manifest(&[Suite::Implement], 1, MODEL);
    let task = &mut manifest.experiment.tasks[0];
    let stage = |suite, prompt: &str| StageFacts {
        suite,
        hash: task.hash,
        prompt: prompt.into(),
        contract: Vec::new(),
        root_cause: Vec::new(),
    };
    task.stages = vec![stage(Suite::Implement, &task.prompt), stage(Suite::Debug, "Mend <b>it</b>.")];
    let run = runs::record(folder.path(), manifest, PYTHON, |_, episode| {
        for number in [1, 2] {
            episode
                .begin_stage(number, &format!("given{number}.txt"))
                .turn("planner", "")
                .plan(&[("1", "Work")]);
            episode.write("notes.txt", &number.to_string()).end_stage(number, "Done.", number == 1);
        }
        episode.finish("Done.", false);
    });
    let page = page_of(&run);
    browser.open(&page, DUEL);
    let second = browser.text("[data-side=a] [data-anchor=stage-2]");
    assert!(
        second.contains("Stage 2") && second.contains("Mend <b>it</b>.") && second.contains("1 file"),
        "{second}"
    );
    let grades = browser.texts("[data-side=a] .grade strong");
    assert_eq!(grades[1..], ["End of stage 1: completed", "End of stage 2: not completed"]);
    let plans = browser.texts("[data-side=a] .plan header");
    assert_eq!(plans[0], plans[1]);
    browser.open(&page, "#stages");
    assert_eq!(browser.texts("#stages .panels svg").len(), 3);
    browser.click("#stages td a[href*='stage=1&'][href$='completion_rate']");
    assert_eq!(browser.text("[role=status]"), "1 episode: 1 completed, 0 not completed, 0 not scored");
}

fn what_is_unknown_is_neither_zero_nor_an_error(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let page = page_of(&runs::with_outsiders(folder.path(), 1));
    browser.open(&page, "#compare?run=0&a=implement-00.outside.1&b=implement-00.ungraded.1");
    assert!(browser.text("[data-side=a] .step").contains("name=form.name"));
    assert!(browser.text("[data-side=a] .step .mark").contains("Drift"));
    assert_eq!(browser.texts(".pane-title .pill"), ["not completed", "unknown"]);
    assert_eq!(browser.texts("[data-side=b] .figures dd")[..3], ["–", "2", "–"]);
    assert!(browser.text("[data-side=b] [data-anchor=end]").contains("were not recorded"));
}

fn a_number_leads_to_its_episodes_and_back(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    browser.open(&page_of(&runs::study(folder.path())), "");
    browser.click("#unfold");
    let completion = "#metrics td a[href*='suite=implement&arm=react&'][href$='completion_rate']";
    assert_eq!(browser.text(completion), "25%");
    browser.eval(&format!("document.querySelector({}).focus()", json!(completion)));
    browser.press("Enter");
    assert_eq!(
        browser.text(".episodes [role=status]"),
        "16 episodes: 4 completed, 12 not completed, 0 not scored"
    );

    browser.click(".episodes th:nth-child(13) button");
    assert_eq!(browser.text(".episodes tbody th"), "implement-03", "the most tokens come first");
    browser.click(".episodes tbody a[href*='implement-09']");
    assert_eq!(browser.texts(".pane-title .pill"), ["not completed", "completed"]);
    browser.press("]");
    assert_eq!(browser.text(".comparison:has([value^='implement-10']) h1"), "implement-10");

    browser.press("Escape");
    browser.texts(".episodes");
    browser.press("Escape");
    assert_eq!(browser.text("#report a:focus"), "25%");

    browser.click("#differences svg a");
    assert_eq!(browser.texts(".episodes tbody tr").len(), 64);
    browser.press("Escape");
    browser.click("#differences td a[href*='suite=implement'][href*='only=completed']");
    assert_eq!(
        browser.text(".episodes [role=status]"),
        "8 episodes: 8 completed, 0 not completed, 0 not scored"
    );
    browser.press("Escape");
    browser.click(".contents .onward:last-child");
    assert_eq!(browser.texts(".pane-title .pill"), ["not completed", "completed"]);
    browser.press("Escape");
    browser.click(".grid a.failed");
    assert_eq!(browser.text(".comparison h1"), "implement-04");
}

fn a_number_lists_only_the_episodes_that_count(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let run =
        runs::record(folder.path(), runs::manifest(&[Suite::Debug], 2, MODEL), PYTHON, |key, episode| {
            match key.id().as_str() {
                "debug-01.plan-execute.1" => drop(episode.stop(Status::Error, "")),
                _ => runs::play(key, episode, true),
            }
        });
    browser.open(&page_of(&run), "#metrics");
    browser.click("#metrics td a[href*='arm=react&'][href$='completion_rate']");
    assert_eq!(browser.texts(".episodes tbody th"), ["debug-00"]);
    browser.eval("location.hash = '#compare?run=0&a=debug-01.plan-execute.1'");
    assert_eq!(browser.text("[data-side=a] .grade strong"), "Not scored");
    assert_eq!(browser.text("[data-side=a] .figures dd"), "–");
    browser.eval("location.hash = '#compare?run=9&a=nothing'");
    assert_eq!(browser.text(".episodes h1"), "This report has no such episode");
}

fn marks_stand_where_they_happened(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    browser.open(&page_of(&runs::duel(folder.path(), MODEL)), DUEL);
    assert_eq!(browser.text("[data-side=a] [data-anchor=step-2] .mark.drift code"), "router.py:5");
    assert!(browser.text("[data-side=a] [data-anchor=step-2] .line.flagged").ends_with("name=form.name)"));
    assert_eq!(browser.text("[data-side=a] [data-anchor=step-3] .mark.invalid a"), "See step 1");
    assert!(browser.text("[data-side=a] [data-anchor=turn-4] .mark.malformed").ends_with("no tool edit"));
    assert_eq!(browser.texts("[data-side=a] .strip a"), ["", "◆", "▲", "✕", ""]);
    assert!(browser.text("[data-side=a] .grade").contains("1 of 4 required tests did not pass"));

    assert_eq!(browser.texts("[data-side=b] [data-anchor=plan-1] del"), ["Write a database migration"]);
    assert_eq!(browser.texts("[data-side=b] .strip a"), ["", "", "↩", ""]);
    assert_eq!(browser.texts("[data-side=b] .added .prose"), ["Pass the name from the router"]);
    assert!(browser.text("[data-side=b] [data-anchor=plan-1] .mark").contains("Correction of the plan"));
    browser.click("[data-side=b] [data-anchor=turn-1] summary");
    assert_eq!(browser.text("[data-side=b] [data-anchor=turn-1] details pre"), "You are the planner.");
}

fn the_keyboard_moves_through_a_comparison(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let page = page_of(&runs::duel(folder.path(), MODEL));
    browser.open(&page, DUEL);
    browser.texts(".strip");
    let mut press = |key: &str| {
        browser.press(key);
        browser.eval(
            "`${document.querySelector('.active').dataset.side}.${document.activeElement.dataset.anchor}`",
        )
    };
    let stops = ["n", "n", "n", "n", "p", "j", "k", "s", "n"].map(&mut press);
    let wanted = [
        "a.mark-1",
        "a.mark-2",
        "a.mark-3",
        "a.mark-1",
        "a.mark-3",
        "a.turn-5",
        "a.turn-4",
        "b.undefined",
        "b.mark-1",
    ];
    assert_eq!(stops, wanted);

    let fragment = browser.eval("location.hash");
    browser.open(&page, fragment.as_str().unwrap());
    assert!(browser.text("[data-side=b] .current:focus").contains("Correction of the plan"));
    browser.press("s");
    browser.press("e");
    assert_eq!(browser.text("[data-side=a] [data-anchor=step-4] pre").lines().count(), 20);
}

fn it_follows_the_theme_and_fits_a_phone(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let page = page_of(&runs::duel(folder.path(), MODEL));
    browser.open(&page, "");
    let background = |browser: &mut Browser, scheme: &str| {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        browser.eval("getComputedStyle(document.body).backgroundColor")
    };
    let dark = background(browser, "dark");
    let light = background(browser, "light");
    assert_ne!(dark, light);
    browser.click("#theme");
    assert_eq!(background(browser, "light"), dark);

    browser.resize(360, 740);
    for (fragment, view) in [("", "#report"), ("#episodes?run=0", ".episodes"), (DUEL, ".pane")] {
        browser.open(&page, fragment);
        assert_eq!(browser.texts(view).len(), 1);
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{view}");
    }
    browser.click(".tabs button:last-child");
    assert_eq!(browser.texts(".pane-title .pill"), ["completed"]);
    browser.resize(1300, 800);
}

fn markup_stays_text(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    browser.open(&page_of(&runs::hostile(folder.path())), "#metrics");
    let markup = "</script><img src=x onerror=alert(1)><!--";
    assert!(browser.text("#metrics td:nth-child(2)").contains(markup));
    browser.click("#metrics td a[href$='completion_rate']");
    assert_eq!(browser.texts(".episodes tbody th"), [HOSTILE]);
    browser.click(".episodes tbody a");
    browser.texts(".strip");
    browser.press("e");
    browser.click(".comparison-head summary");
    for place in [
        "h1",
        ".comparison-head .prose",
        ".thought",
        ".subject",
        ".diff-head",
        ".line",
        ".plan li",
        ".grade li",
    ] {
        assert!(browser.texts(place).concat().contains(markup), "{place}");
    }
    assert_eq!(browser.eval("document.images.length"), 0);

    // Should markup ever get through, the policy still stops it.
    browser.eval(
        "document.body.insertAdjacentHTML('beforeend', '<p id=planted onclick=\"window.ran = 1\">x</p>')",
    );
    browser.click("#planted");
    assert_eq!(browser.eval("'ran' in window"), false);
    assert_eq!(std::mem::take(&mut browser.problems).len(), 1);
}

fn the_views_speak_chinese(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    browser.open(&rendered(&runs::duel(folder.path(), MODEL), Lang::Zh), DUEL);
    assert_eq!(browser.texts(".pane-title .pill"), ["未完成", "已完成"]);
    assert_eq!(
        browser.text(".mark.invalid"),
        "▲ 无效：重复service.py调用和结果都与第 1 步相同，且它所依赖的内容没有变化。见第 1 步"
    );
}

fn traces_overflow_into_files(browser: &mut Browser) {
    let folder = tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(1 << 20).collect();
    let run =
        runs::record(folder.path(), runs::manifest(&[Suite::Debug], 5, MODEL), PYTHON, |key, episode| {
            episode.turn("agent", &key.id()).run("cat noise", &noise).finish("", true);
        });
    let stale = folder.path().join("report-traces/stale.js");
    fs::create_dir(stale.parent().unwrap()).unwrap();
    fs::write(&stale, "").unwrap();
    let page = page_of(&run);
    let last = "#compare?run=0&a=debug-04.plan-execute.1";
    assert!(!stale.exists());
    browser.open(&page, last);
    assert_eq!(browser.text(".thought"), "debug-04.plan-execute.1");

    fs::remove_dir_all(stale.parent().unwrap()).unwrap();
    browser.open(&page, last);
    assert!(browser.text(".problem").starts_with("Can't load report-traces/"));

    browser.open(&rendered(&run, Lang::En), "");
    assert!(browser.text("#report > .caution").contains("leaves out those of"));
    browser.eval(&format!("location.hash = '{last}'"));
    assert!(browser.text(".problem").contains("left out"));
}

/// Measures a large page. Each episode has about 20 turns and 35 KB of tool output.
#[test]
#[ignore = "a measurement"]
fn two_thousand_episodes() {
    let folder = tempdir().unwrap();
    let mut manifest = runs::manifest(Suite::ALL, 50, MODEL);
    manifest.experiment.repeats = 5;
    let mut random = fastrand::Rng::with_seed(1);
    let run = runs::record(folder.path(), manifest, PYTHON, |key, episode| {
        for _ in 0..15 {
            let output: String =
                (0..50).map(|_| format!("tests/test_users.py::test_{} PASSED\n", random.u32(..))).collect();
            episode.turn("agent", "I will run the tests again.").run("pytest -v", &output);
        }
        runs::play(key, episode, random.bool());
    });
    let started = Instant::now();
    let page = page_of(&run);
    println!("written in {:.1?}: {} bytes", started.elapsed(), page.metadata().unwrap().len());

    let mut browser = Browser::start();
    for (fragment, selector, count) in
        [("#tasks", ".grid td a", 2000), ("#compare?run=0&a=implement-49.react.5", ".strip", 2)]
    {
        browser.open(&page, fragment);
        assert_eq!(browser.texts(selector).len(), count);
        let painted =
            "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))";
        println!("report.html{fragment} shows after {:.0} ms", browser.eval(painted).as_f64().unwrap());
    }
}

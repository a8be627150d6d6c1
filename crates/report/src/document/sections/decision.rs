//! The first screen: which arm to use, overall and in each phase, how sure that is, and what it costs.

use phasebench_analysis::{Choice, Conclusion, Decision, Gap, Scale, Standing};

use super::answer::{self, Leaning};
use super::{Subject, failures, spend, stages, warnings};
use crate::document::{Bar, Bars, Block, Cell, DifferenceRow, Differences, Figure, Plot, Table, say};

pub(super) fn section(subject: Subject) -> Vec<Block> {
    let words = subject.words;
    let mut blocks: Vec<_> = warnings::cautions(subject).into_iter().map(Block::Caution).collect();
    blocks.push(Block::Headline(headline(subject)));
    let choices: Vec<&Choice> = shown(subject).iter().filter(|it| it.decision.gap.is_some()).collect();
    if !choices.is_empty() {
        let is_tested = choices.iter().any(|choice| !choice.decision.scripted);
        blocks.extend(is_tested.then(|| Block::Table(table(subject, &choices))));
        blocks.push(Block::Figure(figure(subject, &choices, is_tested)));
    }
    blocks.extend(spend::sentences(subject).map(Block::Text));
    blocks.extend(failures::in_brief(subject).map(Block::Text));
    if !subject.findings().decisions.is_empty() {
        let rule = Block::Note(say!(words, "answer.rule", margin = words.gap(Scale::Rate, margin(subject))));
        let evidence = vec![Block::Answers(answer::answers(subject)), rule];
        blocks.push(Block::Folded { title: say!(words, "decision.evidence"), blocks: evidence });
    }
    blocks.extend(stages::note(subject));
    blocks
}

fn margin(subject: Subject) -> f64 {
    subject.run.manifest().experiment.decision.margin
}

/// With one suite, its choice is the overall one too.
fn shown(subject: Subject<'_>) -> &[Choice] {
    let choices = &subject.findings().choices;
    if choices.len() == 2 { &choices[1..] } else { choices }
}

/// One sentence on all the arms.
pub(super) fn headline(subject: Subject) -> String {
    let words = subject.words;
    let Some((overall, phases)) = shown(subject).split_first() else {
        return answer::without_a_pair(subject);
    };
    if let Some(advice) = by_phase(subject, overall, phases) {
        return advice;
    }
    let verdict = answer::headline(subject, &overall.decision);
    let Decision { a, b, .. } = &overall.decision;
    match (overall.open.as_slice(), overall.ruled_out.as_slice()) {
        ([], _) => verdict,
        _ if subject.arms().len() == 2 => verdict,
        ([leader], _) => say!(words, "decision.next_best", verdict, rival = if leader == a { b } else { a }),
        (_, []) => say!(words, "decision.closest_pair", verdict, a, b),
        (open, ruled_out) => {
            let arms = words.join("join.or", open);
            say!(words, "decision.any_of", arms, others = words.join("join.or", ruled_out))
        }
    }
}

/// Where a phase rules out an arm that all the tasks together leave open.
fn by_phase(subject: Subject, overall: &Choice, phases: &[Choice]) -> Option<String> {
    let words = subject.words;
    if subject.arms().len() == 2 {
        let phases: Vec<Decision> = phases.iter().map(|phase| phase.decision.clone()).collect();
        return answer::by_phase(subject, &overall.decision, &phases);
    }
    phases.iter().find(|phase| phase.ruled_out.iter().any(|arm| overall.open.contains(arm)))?;
    let advice = |phase: &Choice| {
        let suite = words.name("suite", phase.scope.filter(|_| !phase.ruled_out.is_empty())?);
        Some(say!(words, "answer.use_in", arm = words.join("join.or", &phase.open), suite))
    };
    Some(say!(words, "answer.depends", wins = words.join("join.clauses", phases.iter().filter_map(advice))))
}

fn phase(subject: Subject, choice: &Choice) -> String {
    subject.words.name("phase", choice.scope.map_or("all", |suite| suite.name()))
}

/// The two arms of every choice's decision, if they are the same throughout.
fn shared_pair<'a>(choices: &[&'a Choice]) -> Option<(&'a String, &'a String)> {
    let pair = |choice: &'a Choice| (&choice.decision.a, &choice.decision.b);
    Some(pair(choices[0])).filter(|first| choices.iter().all(|it| pair(it) == *first))
}

fn table(subject: Subject, choices: &[&Choice]) -> Table {
    let words = subject.words;
    let pair = shared_pair(choices);
    let row = |choice: &&Choice| {
        let decision = &choice.decision;
        let mut cells = vec![
            Cell::text(phase(subject, choice)),
            Cell::text(advice(subject, choice)),
            Cell::text(certainty(subject, choice)),
        ];
        cells.extend(
            pair.is_none().then(|| Cell::text(say!(words, "decision.less", a = decision.a, b = decision.b))),
        );
        cells.push(gap(subject, decision, decision.gap));
        for arm in subject.arms() {
            let standing = choice.standings.iter().find(|standing| standing.arm == arm.name);
            cells.push(cost(subject, choice, standing));
        }
        let scale = decision.cost.map_or(Scale::Dollars, |cost| cost.scale);
        let arms = [decision.a.as_str(), &decision.b];
        let price = Cell::number(decision.price_of_one_more(), |price| subject.cost(&arms, scale, price));
        cells.push(price.behind(answer::behind(subject, decision)));
        cells
    };
    let mut columns = subject.columns(&["phase", "use", "how_sure"]);
    match pair {
        Some((a, b)) => columns.push(say!(words, "decision.gap_column", a, b)),
        None => columns.extend(subject.columns(&["closest_pair", "gap"])),
    }
    columns.extend(
        subject.arms().iter().map(|arm| say!(words, "decision.cost_column", arm = subject.arm(&arm.name))),
    );
    columns.extend(subject.columns(&["one_more"]));
    let rows = choices.iter().map(row).collect();
    Table { title: say!(words, "table.decision"), columns, rows }.without_unknown_columns()
}

fn advice(subject: Subject, Choice { open, ruled_out, decision, .. }: &Choice) -> String {
    match open.is_empty() || (decision.verdict == Conclusion::Undecided && ruled_out.is_empty()) {
        true => say!(subject.words, "decision.undecided"),
        false => subject.words.join("join.or", open),
    }
}

fn certainty(subject: Subject, Choice { open, ruled_out, decision, .. }: &Choice) -> String {
    let words = subject.words;
    let rest = of_pair(subject, decision);
    match open.len() > 1 && !ruled_out.is_empty() {
        true => say!(words, "decision.ruled_out", arms = words.join("join.or", ruled_out), rest),
        false => rest,
    }
}

fn of_pair(subject: Subject, decision: &Decision) -> String {
    let words = subject.words;
    let Some(Leaning { arm, rival, lead, loss, widest, saving }) = Leaning::of(subject, decision) else {
        return answer::headline(subject, decision);
    };
    match decision.verdict {
        Conclusion::Better => say!(words, "decision.better", rival),
        Conclusion::Cheaper => say!(words, "decision.cheaper", rival, saving, loss),
        Conclusion::Tie => say!(words, "decision.tie", gap = widest),
        Conclusion::Undecided if lead.is_none() => say!(words, "decision.level", gap = widest),
        Conclusion::Undecided => say!(words, "decision.leads", arm, loss),
    }
}

fn gap(subject: Subject, decision: &Decision, gap: Option<Gap>) -> Cell {
    let gap = gap.filter(|_| !decision.scripted);
    let cell = subject.words.difference_cell(Scale::Rate, gap.map(|it| it.gap), gap.map(|it| it.interval));
    cell.behind(answer::behind(subject, decision))
}

fn of_standing(subject: Subject, choice: &Choice, standing: &Standing, cell: Cell) -> Cell {
    let Standing { arm, beside, rounds, .. } = standing;
    cell.behind(subject.select_rounds(choice.scope, [arm, beside], *rounds).of_arm(arm))
}

fn cost(subject: Subject, choice: &Choice, standing: Option<&Standing>) -> Cell {
    let Some((standing, (scale, cost))) = standing.and_then(|it| Some((it, it.cost?))) else {
        return Cell::unknown();
    };
    let cell = Cell::number(Some(cost), |cost| subject.cost(&[&standing.arm], scale, cost));
    of_standing(subject, choice, standing, cell)
}

fn figure(subject: Subject, choices: &[&Choice], is_tested: bool) -> Figure {
    let words = subject.words;
    let bar = |choice: &Choice, series: usize| {
        let name = &subject.arms()[series].name;
        let standing = choice.standings.iter().find(|standing| standing.arm == *name);
        let mut length = words.amount_cell(Scale::Rate, standing.map(|it| it.completion), None);
        let mut caption = length.text.clone();
        if let Some(standing) = standing {
            length = of_standing(subject, choice, standing, length);
            caption.extend(
                standing.cost.map(|(scale, cost)| format!(" · {}", subject.cost(&[name], scale, cost))),
            );
        }
        Bar { series, length, description: words.list([&subject.arm(name), &caption]), caption }
    };
    let group = |choice: &&Choice| {
        (phase(subject, choice), (0..subject.arms().len()).map(|series| bar(choice, series)).collect())
    };
    let arms = Bars {
        title: say!(words, "figure.decision_arms"),
        most: 1.0,
        groups: choices.iter().map(group).collect(),
    };

    // The rows of one axis must all be of the same two arms, or else all be the leader's lead.
    let pair = shared_pair(choices);
    let row = |choice: &&Choice| {
        let decision = &choice.decision;
        let is_reversed = pair.is_none() && choice.open.first() == Some(&decision.a);
        DifferenceRow {
            label: phase(subject, choice),
            difference: gap(
                subject,
                decision,
                if is_reversed { decision.gap.map(Gap::reversed) } else { decision.gap },
            ),
            significant: decision.verdict == Conclusion::Better,
        }
    };
    let gaps = is_tested.then(|| Differences {
        title: match pair {
            Some((a, b)) => say!(words, "decision.gap_column", a, b),
            None => say!(words, "figure.decision_lead"),
        },
        scale: Scale::Rate,
        margin: Some(margin(subject)),
        rows: choices.iter().map(row).collect(),
    });
    let margin = words.gap(Scale::Rate, margin(subject));
    Figure {
        name: "decision".into(),
        title: headline(subject),
        note: if is_tested { say!(words, "figure.decision_note", margin) } else { String::new() },
        plot: Plot::Decision { series: subject.arm_labels(), arms, gaps },
    }
}

//! What else sets two arms apart beyond chance, as sentences beneath their decision.

use phasebench_analysis::{Contrast, Decision, Metric, Paired};

use super::Subject;
use crate::document::say;

pub(super) fn of_pair<'a>(subject: Subject<'a>, decision: &Decision) -> impl Iterator<Item = &'a Contrast> {
    let same = |it: &&Contrast| (it.suite, &it.a, &it.b) == (decision.scope, &decision.a, &decision.b);
    subject.findings().contrasts.iter().filter(same)
}

/// An arm that does nothing drifts little, so each is given again on the tasks that both arms completed.
pub(super) fn on_process(subject: Subject, decision: &Decision) -> Vec<String> {
    let words = subject.words;
    let sentence = |contrast: &Contrast| {
        let mean = |arm, mean| subject.amount_cell(arm, contrast.metric.scale(), Some(mean), None).text;
        let means = |it: Paired| [mean(&contrast.a, it.mean_a), mean(&contrast.b, it.mean_b)];
        let both = match contrast.both_completed {
            Some(completed) => {
                let [mean_a, mean_b] = means(completed);
                say!(words, "answer.both_completed", tasks = completed.tasks, mean_a, mean_b)
            }
            None if !contrast.outcomes_known => say!(words, "answer.completion_unknown"),
            None => say!(words, "answer.none_completed"),
        };
        let [mean_a, mean_b] = means(contrast.paired?);
        let metric = words.name("metric", contrast.metric);
        let p = words.p_in_a_sentence(contrast.p_adjusted?);
        Some(say!(words, "answer.process", metric, a = contrast.a, b = contrast.b, mean_a, mean_b, p, both))
    };
    // The decision has spoken of completion and of the cost.
    let is_told = |metric| [Metric::Completion, Metric::Cost].contains(&metric);
    of_pair(subject, decision)
        .filter(|it| it.significant && !is_told(it.metric))
        .filter_map(sentence)
        .collect()
}

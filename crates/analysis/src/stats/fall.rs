//! Where the chance of success fell, along an episode's fork points.

use std::ops::Range;

use statrs::distribution::{DiscreteCDF, Hypergeometric};

use super::ALPHA;

/// A place for the fall is ruled out once the best one explains the forks this many times better.
const ODDS_TO_RULE_OUT: f64 = 20.0;

/// How many forks completed the task, of how many. The second is at least 1.
pub(crate) type Tally = (usize, usize);

/// The chance was higher up to the point `high` than from the point `low` on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Descent {
    pub high: usize,
    pub low: usize,
    /// The forks that were compared.
    pub before: Tally,
    pub after: Tally,
    pub p_adjusted: f64,
}

/// Each gap between points gets two one-sided Fisher tests, under Bonferroni's correction: of its two
/// neighbours, which finds a fall that follows a rise, and of all forks before it against all after.
pub(crate) fn falls(points: &[Tally]) -> Vec<Descent> {
    let count = points.len();
    let tests = if count <= 2 { 1 } else { 2 * (count - 1) };
    let compare = |before: Range<usize>, after: Range<usize>| {
        let high = before.end - 1;
        let low = after.start;
        let before = sum(&points[before]);
        let after = sum(&points[after]);
        Descent { high, low, before, after, p_adjusted: (fisher(before, after) * tests as f64).min(1.0) }
    };
    // Three of three against none of three is exactly 5%, on whichever side of it rounding falls.
    let is_significant = |descent: &Descent| descent.p_adjusted < ALPHA - 1e-9;
    let sudden: Vec<_> =
        (1..count).map(|gap| compare(gap - 1..gap, gap..gap + 1)).filter(is_significant).collect();
    if !sudden.is_empty() {
        return sudden;
    }
    let splits: Vec<_> = (1..count).map(|gap| compare(0..gap, gap..count)).collect();
    let fit = |split: &Descent| log_likelihood(split.before) + log_likelihood(split.after);
    let significant = splits.iter().copied().filter(is_significant);
    let Some(best) = significant.max_by(|a, b| fit(a).total_cmp(&fit(b))) else { return Vec::new() };
    let goes_down = |it: &&Descent| it.before.0 * it.after.1 > it.after.0 * it.before.1;
    let plausible = splits.iter().filter(goes_down).filter(|it| fit(&best) - fit(it) < ODDS_TO_RULE_OUT.ln());
    vec![plausible.fold(best, |all, it| Descent {
        high: all.high.min(it.high),
        low: all.low.max(it.low),
        ..all
    })]
}

fn sum(points: &[Tally]) -> Tally {
    points.iter().fold((0, 0), |all, point| (all.0 + point.0, all.1 + point.1))
}

/// The chance that at least so many of the successes fall before the gap, if the gap makes no difference.
fn fisher(before: Tally, after: Tally) -> f64 {
    let Some(fewer) = before.0.checked_sub(1) else { return 1.0 };
    let (successes, forks) = sum(&[before, after]);
    let draws = Hypergeometric::new(forks as u64, successes as u64, before.1 as u64);
    draws.expect("a part is no larger than the whole").sf(fewer as u64)
}

fn log_likelihood((successes, forks): Tally) -> f64 {
    let term =
        |count: usize| if count == 0 { 0.0 } else { count as f64 * (count as f64 / forks as f64).ln() };
    term(successes) + term(forks - successes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(successes: &[usize], forks: usize) -> Vec<(usize, usize)> {
        let points: Vec<Tally> = successes.iter().map(|count| (*count, forks)).collect();
        falls(&points).iter().map(|it| (it.high, it.low)).collect()
    }

    #[test]
    fn fishers_test_gives_the_shares_that_counting_gives() {
        for (before, after, share) in [
            ((5, 5), (0, 5), 1.0 / 252.0),
            ((3, 4), (1, 4), 17.0 / 70.0),
            ((0, 3), (3, 3), 1.0),
            ((3, 3), (3, 3), 1.0),
        ] {
            assert!((fisher(before, after) - share).abs() < 1e-12, "{before:?} {after:?}");
        }
    }

    #[test]
    fn a_fall_is_placed_only_as_closely_as_the_forks_allow() {
        assert_eq!(places(&[3, 3, 3, 0, 0], 3), [(2, 3)]);
        assert_eq!(places(&[4, 4, 2, 0, 0], 4), [(1, 3)]);
        assert_eq!(places(&[0, 0, 0, 6, 0], 6), [(3, 4)]);
        assert_eq!(places(&[8, 0, 8, 0], 8), [(0, 1), (2, 3)]);
        for unclear in [&[3, 0][..], &[0, 0, 3, 3], &[3, 3, 3], &[0, 0], &[3], &[]] {
            assert_eq!(places(unclear, 3), [], "{unclear:?}");
        }
    }

    /// `docs/forks.md` quotes from what this prints.
    #[test]
    fn simulated_forks_seldom_get_a_fall_that_is_not_there() {
        const RUNS: usize = 2000;
        let mut random = fastrand::Rng::with_seed(8);
        for (before, after, forks) in [
            (0.5, 0.5, 5),
            (0.5, 0.5, 20),
            (0.9, 0.1, 1),
            (0.9, 0.1, 3),
            (0.9, 0.1, 5),
            (0.7, 0.3, 5),
            (0.7, 0.3, 20),
        ] {
            let mut exact = 0;
            let mut within = 0;
            let mut wrong = 0;
            for _ in 0..RUNS {
                let chances = (0..10).map(|point| if point < 5 { before } else { after });
                let drawn: Vec<_> =
                    chances.map(|chance| (0..forks).filter(|_| random.f64() < chance).count()).collect();
                match places(&drawn, forks)[..] {
                    [] => {}
                    [(4, 5)] if before != after => exact += 1,
                    [(..=4, 5..)] if before != after => within += 1,
                    _ => wrong += 1,
                }
            }
            println!(
                "{before} to {after}, {forks} a step: exact {exact}, within {within}, wrong {wrong} of {RUNS}"
            );
            assert!(wrong * 20 <= RUNS, "{before} {after} {forks}: {wrong}");
            assert!((before, forks) != (0.9, 5) || exact * 2 > RUNS, "{exact}");
        }
    }
}

//! The figures at the top of the page.

use checkrein_core::Amounts;
use checkrein_core::units::{counted, grouped};

use crate::measure::Measure;
use crate::words::{share, spending};
use crate::{Audit, Ending, Summary};

pub(super) struct Figure {
    pub name: &'static str,
    pub value: String,
    pub detail: String,
    pub is_bad: bool,
}

pub(super) fn headline(summary: &Summary) -> String {
    let all = counted(summary.runs, "run");
    let stuck = format!("{} of {all} got stuck.", grouped(summary.stuck_runs as u64));
    match (summary.runs, summary.stuck_runs, summary.after_stop.steps) {
        (0, ..) => "There are no runs to report on.".to_owned(),
        (1, 0, _) => "The 1 run did not get stuck.".to_owned(),
        (_, 0, _) => format!("None of {all} got stuck."),
        (.., 0) => stuck,
        _ => format!("{stuck} A stop would have saved {}.", spending(&summary.after_stop)),
    }
}

pub(super) fn figures(audit: &Audit) -> Vec<Figure> {
    let summary = &audit.summary;
    let of_runs = |part: usize| share(part as u64, summary.runs as u64);
    let solved = audit.runs.iter().filter(|run| run.stuck_at.is_some() && run.outcome == Some(Ending::Solved)).count();
    let stuck = Figure {
        name: "Stuck",
        value: of_runs(summary.stuck_runs),
        detail: match solved {
            0 => counted(summary.stuck_runs, "run"),
            _ => format!("{}; {} solved anyway", counted(summary.stuck_runs, "run"), grouped(solved as u64)),
        },
        is_bad: summary.stuck_runs > 0,
    };
    let [(part, part_shown), (whole, whole_shown)] = alike(&summary.after_stop, &summary.spent);
    let wasted = Figure {
        name: "Spent after the stop",
        value: share(part, whole),
        detail: format!("{part_shown} of {whole_shown}"),
        is_bad: part > 0,
    };
    let [(most, most_shown), (median, median_shown)] = alike(&summary.dearest, &summary.median);
    let dearest = (summary.runs > 1 && median > 0).then(|| Figure {
        name: "Costliest run against the median",
        value: format!("{:.1}×", most as f64 / median as f64),
        detail: format!("{most_shown} against {median_shown}"),
        is_bad: false,
    });
    let at_limit = Figure {
        name: "Ended at a limit",
        value: of_runs(summary.ended_at_limit),
        detail: match (counted(summary.ended_at_limit, "run"), summary.over_budget) {
            (runs, 0) => runs,
            (runs, over) => format!("{runs}; your budget would have ended {}", grouped(over as u64)),
        },
        is_bad: false,
    };
    let repeated = Figure {
        name: "Repeated side effects",
        value: grouped(summary.repeated_effects),
        detail: "sends, payments, creations".to_owned(),
        is_bad: summary.repeated_effects > 0,
    };
    [stuck, wasted].into_iter().chain(dearest).chain([at_limit, repeated]).collect()
}

/// Two spendings in one measure, each as a number and in words.
fn alike(first: &Amounts, second: &Amounts) -> [(u64, String); 2] {
    let measure = Measure::best_for(first);
    let (first, second) = (measure.of(first), measure.of(second));
    let with_unit = if measure == Measure::Cost { measure.show(second) } else { counted(second, "step") };
    [(first, measure.show(first)), (second, with_unit)]
}

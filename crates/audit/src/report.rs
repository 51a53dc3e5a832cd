//! The report for a person, the most important first.

use std::fmt::{self, Display};

use checkrein_core::units::{abridged, counted, grouped};
use checkrein_core::{Amounts, Tokens, one_line, section};

use crate::measure::Measure;
use crate::summary::weight;
use crate::words::{share, spending};
use crate::{Audit, Summary, period};

/// How many stuck runs, and how many of anything else, the text shows.
const SHOWN: usize = 5;
/// How many of the last folds of a stuck run's evidence it shows.
const FOLDS: usize = 4;

impl Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { runs, spent, stuck_runs, after_stop, .. } = &self.summary;
        if *stuck_runs == 0 {
            writeln!(f, "Replayed {}, and found none stuck.", counted(*runs, "run"))?;
        } else {
            let (part, whole, of) = measure(after_stop, spent);
            writeln!(
                f,
                "{} of {} got stuck. Stopping {} would have saved {}: {} of all {of}.",
                grouped(*stuck_runs as u64),
                counted(*runs, "run"),
                if *stuck_runs == 1 { "it" } else { "them" },
                spending(after_stop),
                share(part, whole),
            )?;
            self.write_stuck(f)?;
        }
        self.write_figures(f)
    }
}

impl Audit {
    fn write_stuck(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut stuck: Vec<_> = self.runs.iter().filter_map(|run| Some((run, run.stop.as_ref()?))).collect();
        stuck.sort_by_key(|(run, _)| std::cmp::Reverse(weight(&run.after_stop)));
        for (run, stop) in stuck.iter().take(SHOWN) {
            let (step, steps) = (grouped(stop.step), grouped(run.spent.steps));
            let went_on = match run.after_stop.steps {
                0 => "and ended there".to_owned(),
                _ => format!("then spent {}", spending(&run.after_stop)),
            };
            section(f, "Stuck", [format!("{} at step {step} of {steps}, {went_on}", one_line(&run.id, 80))])?;
            section(f, "Task", Some(one_line(&run.task, 100)).filter(|task| !task.is_empty()))?;
            section(f, "Why", [one_line(stop.why.trim_end_matches(':'), 300)])?;
            let earlier = run.evidence.len().saturating_sub(FOLDS);
            let folds: Vec<_> = run.evidence.iter().skip(earlier).map(ToString::to_string).collect();
            let lines = folds.iter().flat_map(|fold| fold.lines());
            section(f, "Steps", (earlier > 0).then_some("…").into_iter().chain(lines))?;
            section(f, "File", [one_line(&run.source, 300)])?;
            writeln!(f)?;
        }
        match stuck.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "\nAnd {} more; `--format json` lists every run.", grouped(more as u64)),
        }
    }

    fn write_figures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let summary = &self.summary;
        let repeats = self.runs.iter().filter_map(|run| {
            let times = counted(run.repeated_effects, "time");
            Some(format!(
                "{} repeated a finished action {times}, starting with `{}`",
                one_line(&run.id, 80),
                run.first_repeated.as_ref()?
            ))
        });
        section(f, "Again", first_few(repeats))?;
        let mute = self.mute_tools.iter().map(|tool| {
            format!(
                "`{}` answered \"{}\" to all {}, and never said what changed",
                tool.tool,
                tool.answer,
                counted(tool.calls, "call")
            )
        });
        section(f, "Mute", first_few(mute))?;
        if summary.runs > 1 {
            let (dearest, median, _) = measure(&summary.dearest, &summary.median);
            let times = dearest as f64 / median.max(1) as f64;
            let dearest = format!("{} spent {}", one_line(&summary.dearest_run, 80), spending(&summary.dearest));
            section(
                f,
                "Most",
                [dearest, format!("{times:.1} times the median run, which spent {}", spending(&summary.median))],
            )?;
        }
        let of_runs =
            |count: usize| format!("{} ({})", counted(count, "run"), share(count as u64, summary.runs as u64));
        let (at_limit, over_budget) = (of_runs(summary.ended_at_limit), of_runs(summary.over_budget));
        section(f, "Limits", [format!("{at_limit} ended at a limit; your budget would have ended {over_budget}")])?;
        let Tokens { input, cache_read, cache_write, cache_write_long, output } = summary.usage;
        let [input, read, written, output] =
            [input, cache_read, cache_write.saturating_add(cache_write_long), output].map(abridged);
        let by_kind = format!(
            "{}: {input} tokens in, {read} read from cache, {written} written to it, {output} out",
            counted(summary.model_calls, "model call")
        );
        let all = format!("{}, with {}", spending(&summary.spent), counted(summary.tool_calls, "tool call"));
        section(f, "Total", [all].into_iter().chain((summary.model_calls > 0).then_some(by_kind)))?;
        let unpriced = self.unpriced_models.iter().map(|model| {
            format!("No price is known for {model}, so a high one is assumed. Set it under [prices] in checkrein.toml.")
        });
        section(f, "Mind", first_few(unpriced))?;
        section(f, "Days", period::days(&self.runs))?;
        let faults = [(self.damaged.len(), "of them in part"), (self.skipped.len(), "skipped")];
        let faults = faults.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!(", {count} {how}"));
        section(f, "Files", [format!("{} read{}", grouped(self.files as u64), faults.collect::<String>())])
    }
}

/// Two spendings as money if the first has any, or else as steps, and the word for that.
fn measure(first: &Amounts, second: &Amounts) -> (u64, u64, &'static str) {
    let measure = Measure::best_for(first);
    (measure.of(first), measure.of(second), measure.name())
}

fn first_few(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    let more = lines.split_off(lines.len().min(SHOWN)).len();
    lines.extend((more > 0).then(|| format!("and {} more", grouped(more as u64))));
    lines
}

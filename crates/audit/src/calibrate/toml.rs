//! Writes a proposal as a `checkrein.toml`.

use std::fmt::{self, Display, Formatter};

use checkrein_core::units::{counted, grouped};
use checkrein_core::{Money, Reason, one_line};
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::limit::{FEWEST_RUNS, HEADROOM, Limit};
use super::{Calibration, Cut, Proposal};
use crate::measure::Measure;
use crate::words::{share, spending};

/// How many runs a list names. The JSON has them all.
const NAMED: usize = 10;

impl Display for Calibration<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "# Limits from `checkrein calibrate`, over {}.", counted(self.runs, "run"))?;
        writeln!(f, "# Each is {HEADROOM} times what 99% of the runs that ended well needed, rounded up.")?;
        writeln!(f, "# One in force is raised only if a run that was not stuck came near it.")?;
        for (table, kind, proposal) in
            [("budget", "unattended", &self.unattended), ("budget.attended", "attended", &self.attended)]
        {
            match proposal {
                Some(proposal) => proposal.write(f, table, kind)?,
                None => writeln!(f, "\n# No run was {kind}, so there is no proposal for [{table}].")?,
            }
        }
        writeln!(f, "\n# These limits would have cut {} that ended well.", counted(self.healthy_cut.len(), "run"))?;
        list(f, &self.healthy_cut)?;
        if self.others_cut > 0 {
            let (runs, share) = (counted(self.others_cut, "other run"), share(self.saved.steps, self.spent.steps));
            writeln!(f, "# They would have cut {runs}, and saved {}: {share} of all steps.", spending(&self.saved))?;
        } else {
            writeln!(f, "# They would have cut no other run, and so saved nothing.")?;
        }
        if !self.stuck_at_limit.is_empty() {
            let runs = counted(self.stuck_at_limit.len(), "run");
            writeln!(f, "\n# {runs} met a limit when already stuck. A higher limit would only cost more.")?;
            writeln!(f, "# `checkrein audit` shows what to fix.")?;
            list(f, &self.stuck_at_limit)?;
        }
        if !self.working_at_limit.is_empty() {
            let runs = counted(self.working_at_limit.len(), "run");
            writeln!(f, "\n# {runs} met a limit without being found stuck, and may have needed more than the rest.")?;
            list(f, &self.working_at_limit)?;
        }
        Ok(())
    }
}

impl Calibration<'_> {
    /// `settings` with the limits that change put in, and all else kept. None if they are no valid settings.
    pub fn applied_to(&self, settings: &str) -> Option<String> {
        let mut document: DocumentMut = settings.parse().ok()?;
        for (tables, proposal) in [(&["budget"][..], &self.unattended), (&["budget", "attended"], &self.attended)] {
            let limits = proposal.iter().flat_map(|proposal| &proposal.limits);
            // A limit under `[budget]` binds attended runs too, unless they have their own.
            let unattended = || self.unattended.iter().flat_map(|proposal| &proposal.limits);
            let changes = |limit: &Limit| limit.proposed != limit.in_force;
            let follows = |own: &Limit| unattended().any(|it| it.measure.name() == own.measure.name() && changes(it));
            for limit in limits.filter(|limit| changes(limit) || follows(limit)) {
                let mut table: &mut dyn TableLike = document.as_table_mut();
                for name in tables {
                    table = table.entry(name).or_insert(Item::Table(Table::new())).as_table_like_mut()?;
                }
                let mut value: Value = limit.value().parse().ok()?;
                let item = table.entry(limit.measure.name()).or_insert(Item::None);
                item.as_value().into_iter().for_each(|old| value.decor_mut().clone_from(old.decor()));
                *item = Item::Value(value);
            }
        }
        let text = document.to_string();
        Some(if settings.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text })
    }
}

impl Proposal {
    fn write(&self, f: &mut Formatter, table: &str, kind: &str) -> fmt::Result {
        let runs = counted(self.runs, &format!("{kind} run"));
        writeln!(f, "\n# {} of {runs} ended well.", grouped(self.ended_well as u64))?;
        if self.ending_unknown > 0 {
            writeln!(f, "# That includes {} with no recorded ending.", counted(self.ending_unknown, "run"))?;
        }
        if self.too_few {
            writeln!(f, "# That is too few runs to tighten a limit: it takes {FEWEST_RUNS}, and 100 are better.")?;
        }
        writeln!(f, "[{table}]")?;
        self.limits.iter().try_for_each(|limit| writeln!(f, "{limit}"))?;
        if self.caps.is_empty() { Ok(()) } else { self.write_caps(f) }
    }

    fn write_caps(&self, f: &mut Formatter) -> fmt::Result {
        let others = self.runs - self.ended_well;
        writeln!(f, "\n# What one cap alone would have done:")?;
        let (well, rest) = (grouped(self.ended_well as u64), grouped(others as u64));
        let (well, rest) = (format!("cuts, of {well} that ended well"), format!("cuts, of the other {rest}"));
        writeln!(f, "#   {:<16} {well:<32} {rest:<26} saves, of what those others spent", "cap")?;
        self.caps.iter().try_for_each(|cap| {
            let (measure, saved) = (cap.measure, cap.measure.of(&cap.saved));
            let cut =
                |count: usize, of: usize| format!("{} ({})", grouped(count as u64), share(count as u64, of as u64));
            let (well, rest) = (cut(cap.healthy_cut, self.ended_well), cut(cap.others_cut, others));
            let setting = format!("{} = {}", measure.name(), measure.show(cap.value));
            let part = share(saved, measure.of(&self.others_spent));
            writeln!(f, "#   {setting:<16} {well:<32} {rest:<26} {} ({part})", measure.show(saved))
        })
    }
}

impl Limit {
    /// The proposed value, as TOML.
    fn value(&self) -> String {
        // A limit that stays as it is need not be round, and must not be cut short.
        match self.measure {
            Measure::Steps | Measure::Depth | Measure::Subagents => self.proposed.to_string(),
            _ if self.measure.round_up(self.proposed) == self.proposed => {
                format!("\"{}\"", self.measure.show(self.proposed))
            }
            Measure::Time => format!("\"{}s\"", self.proposed.max(1)),
            Measure::Tokens => self.proposed.to_string(),
            Measure::Cost => format!("\"${}\"", Money(self.proposed).usd()),
        }
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let show = |value| self.measure.show(value);
        let setting = format!("{} = {}", self.measure.name(), self.value());
        let (runs, most) = (counted(self.runs, "run"), show(self.most));
        if self.runs < FEWEST_RUNS {
            write!(f, "{setting:<18} # only {runs} to go by, the highest at {most}")?;
        } else if self.measure == Measure::Depth {
            write!(f, "{setting:<18} # one more than the deepest of {runs}")?;
        } else {
            write!(f, "{setting:<18} # 99% of {runs} within {}, the highest at {most}", show(self.p99))?;
        }
        write!(f, "; {} is in force", show(self.in_force))
    }
}

impl Display for Cut<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let cause = if self.reason == Reason::Stuck { "" } else { "over the limit on " };
        let (at, steps) = (grouped(self.cut_at), grouped(self.steps));
        write!(f, "{}: {cause}{} at step {at} of {steps}", one_line(self.id, 120), self.reason.name())
    }
}

/// A comment for each of the first runs. An id is outside text, so it is kept to its line.
fn list(f: &mut Formatter, runs: &[impl Display]) -> fmt::Result {
    runs.iter().take(NAMED).try_for_each(|run| writeln!(f, "#   {}", one_line(&run.to_string(), 200)))?;
    match runs.len().saturating_sub(NAMED) {
        0 => Ok(()),
        more => writeln!(f, "#   and {} more, which `--format json` lists", grouped(more as u64)),
    }
}

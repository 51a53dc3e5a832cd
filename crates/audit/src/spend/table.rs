//! The totals as a table for a person, and as CSV.

use std::fmt;

use checkrein_core::units::grouped;
use checkrein_core::{Money, Tokens, printable};

use super::{Row, Spend, Total};

impl Spend {
    /// The rows under their headings, with no total, so that a column can be summed.
    pub fn csv(&self) -> String {
        let figures = "responses,input,cache_read,cache_write,cache_write_long,output,tokens,cost_usd";
        let mut lines = vec![self.by.iter().map(|by| by.name()).chain([figures]).collect::<Vec<_>>().join(",")];
        for row in &self.rows {
            let Total { responses, tokens, usage, cost } = row.total;
            let Tokens { input, cache_read, cache_write, cache_write_long, output } = usage;
            let counts = [responses, input, cache_read, cache_write, cache_write_long, output, tokens];
            let key = self.key_of(row).map(|value| field(value.unwrap_or_default()));
            let cells = key.chain(counts.map(|count| count.to_string())).chain([cost.usd().to_string()]);
            lines.push(cells.collect::<Vec<_>>().join(","));
        }
        lines.join("\n") + "\n"
    }

    fn key_of<'r>(&self, row: &'r Row) -> impl Iterator<Item = Option<&'r str>> {
        self.by.iter().map(|by| row.key.get(by)?.as_deref())
    }
}

/// A text as a field of CSV that no spreadsheet takes for a formula.
fn field(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let text = [guard, &printable(text)].concat();
    if text.contains([',', ';', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let figures = ["RESPONSES", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"];
        let titles = self.by.iter().map(|by| by.name()).chain(figures).map(str::to_uppercase);
        let mut lines: Vec<Vec<String>> = vec![titles.collect()];
        for row in &self.rows {
            let key = self.key_of(row).map(|value| printable(value.unwrap_or("(none)")));
            lines.push(key.chain(cells(&row.total)).collect());
        }
        let name = (0..self.by.len()).map(|column| if column == 0 { "Total".to_owned() } else { String::new() });
        lines.push(name.chain(cells(&self.total)).collect());
        let width =
            |column| lines.iter().filter_map(|line| line.get(column)).map(|it: &String| it.chars().count()).max();
        let widths: Vec<_> = (0..).map_while(width).collect();
        for line in &lines {
            let padded = line.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if column < self.by.len() { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  "))?;
        }
        Ok(())
    }
}

fn cells(&Total { responses, usage, cost, .. }: &Total) -> impl Iterator<Item = String> + use<> {
    let written = usage.cache_write.saturating_add(usage.cache_write_long);
    // Whole dollars get their cents too, so that a column's points line up.
    let cost = if cost.0.is_multiple_of(Money::DOLLAR.0) { format!("{cost}.00") } else { cost.to_string() };
    [responses, usage.input, usage.cache_read, written, usage.output].map(grouped).into_iter().chain([cost])
}

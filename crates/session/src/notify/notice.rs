//! What a notice says. All of it is redacted, and none of it is obeyed by a terminal.

use std::path::Path;

use checkrein_core::{HandBack, Money, Start, one_line, printable, redacted, section};

use crate::grants::Approval;

const WIDTH: usize = 300;

/// Something for a person to hear of at once.
#[derive(Clone, Debug)]
pub struct Notice {
    /// `stop`, `approval`, `budget`, `flood` or `trial`.
    pub(super) kind: &'static str,
    /// The id of its run, if it has one.
    pub(super) run: String,
    /// It on one line.
    pub(super) summary: String,
    /// All of it.
    pub(super) text: String,
}

impl Notice {
    /// A run was stopped.
    pub fn of_stop(hand_back: &HandBack) -> Self {
        Self { run: hand_back.run.clone(), ..Self::new("stop", &hand_back.to_string()) }
    }

    /// One that shows whether notices arrive.
    pub fn trial() -> Self {
        Self::new("trial", "checkrein can reach you here. This is a trial notice, from `checkrein notify`.")
    }

    /// A call waits for a person.
    pub(crate) fn of_approval(approval: &Approval) -> Self {
        let mut text = format!("checkrein holds a call for approval: `{}`\n", line(&approval.label));
        let _ = section(&mut text, "Why", approval.why.lines().map(line));
        let _ = section(&mut text, "Next", [format!("To let it run once: checkrein approve {}", approval.id)]);
        Self::new("approval", &text)
    }

    /// So much is `used` of a period's `budget` that it runs low.
    pub fn of_budget(budget: &str, used: &str) -> Self {
        let mut text = line(&format!("checkrein has counted four fifths of {budget}: {used}.")) + "\n";
        let _ = section(&mut text, "Next", ["Runs stop when it is spent. `checkrein spend` shows where it went."]);
        Self::new("budget", &text)
    }

    /// A proxy refuses a request, since the key with this `label` has so little `left` of its `ceiling` for the day.
    pub fn of_refused_key(label: &str, left: Money, ceiling: Money) -> Self {
        let mut text = format!("checkrein refuses requests of `{label}`: it has {left} left of {ceiling} for today.\n");
        let _ = section(&mut text, "Next", ["Wait for midnight UTC, or raise `daily_cost` and restart the proxy."]);
        Self::new("budget", &text)
    }

    /// Requests are refused, in these `words`, since the budget of a label of theirs is spent.
    pub(crate) fn of_refused_label(words: &str) -> Self {
        Self::new("budget", words)
    }

    /// There have been the `most` notices that a minute may have.
    pub(super) fn of_flood(most: u64) -> Self {
        let cure = "`checkrein runs --stopped` and `checkrein approve` list the rest";
        Self::new("flood", &format!("checkrein has sent {most} notices this minute, and sends no more in it. {cure}."))
    }

    /// It with the run that it is of, since it is read far from there.
    pub(crate) fn about(mut self, start: &Start) -> Self {
        let folder = Path::new(&start.project).file_name().unwrap_or_default().to_string_lossy();
        self.summary = format!("{}: {}", line(&folder), self.summary);
        self.run.clone_from(&start.id);
        self.text.truncate(self.text.trim_end().len());
        let origin = format!("{}, {} in {}", start.id, start.host, start.project);
        let origin = [origin].into_iter().chain(start.name.clone()).chain(start.labels.clone());
        let _ = section(&mut self.text, "Run", [origin.map(|part| line(&part)).collect::<Vec<_>>().join(", ")]);
        let _ = section(&mut self.text, "Task", Some(line(&start.task)).filter(|task| !task.is_empty()));
        self.text.push('\n');
        self
    }

    /// It without a `secret` that no shape or label gives away.
    pub(super) fn without(&self, secret: &str) -> Self {
        let [summary, text] = [&self.summary, &self.text].map(|words| words.replace(secret, "[secret]"));
        Self { summary, text, ..self.clone() }
    }

    fn new(kind: &'static str, text: &str) -> Self {
        let summary = printable(text.lines().next().unwrap_or_default());
        Self { kind, run: String::new(), summary, text: text.lines().map(|line| printable(line) + "\n").collect() }
    }
}

fn line(text: &str) -> String {
    one_line(&redacted(text), WIDTH)
}

//! Looks through a tree's program for one rule.

use super::language::Role;
use super::outline::Piece;
use super::program::Program;
use crate::{Finding, Severity, Tree};

impl Tree {
    /// What `check` finds at each piece of one role.
    pub(super) fn each_piece(
        &self,
        role: Role,
        check: fn(&Program, Piece) -> Option<String>,
        help: &str,
    ) -> Vec<Finding> {
        let finding = |piece: Piece| {
            let (message, file) = (check(self.program(), piece)?, self.files.get(piece.outline.file)?);
            Some(Finding::new(file, piece.first_line(), Severity::Warning, message, help))
        };
        self.program().pieces().filter(|it| it.is(role)).filter_map(finding).collect()
    }
}

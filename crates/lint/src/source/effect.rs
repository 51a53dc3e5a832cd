//! Whether some words in a source file are put to use.

use std::ops::Range;

use super::language::Role;
use super::outline::{Outline, Piece};
use super::words::has_word;
use crate::File;

/// Words of a condition that leaves the choice to the program's user.
const CHOICES: &str = "skip yolo bypass dangerous dangerously danger unsafe permission permissions approve approval \
    auto autonomous allow mode sandbox trust trusted full";

/// Those of some places that are code or its data, and are reached without the user's choosing so.
pub fn in_effect(file: &File, mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let Some(Ok(outline)) = (!places.is_empty()).then(|| Outline::read(0, file)) else { return Vec::new() };
    let is_choice = |it: Piece| matches!(it.role(), Role::Branch | Role::Switch) && has_word(it.head(), CHOICES);
    let is_used = |piece: Piece, line: &str| {
        let is_chosen_in_line = line.contains(" ? ") || line.contains(" if ") && line.contains(" else ");
        matches!(piece.role(), Role::Call | Role::Set | Role::Step | Role::Key | Role::Parameter | Role::Return)
            && !line.trim_start().starts_with(['*', '?', ':'])
            && !is_chosen_in_line
            && !piece.around().any(is_choice)
    };
    places.retain(|place| {
        // A notebook's shell commands are blank in its outline.
        let is_shell = outline.text.get(place.clone()).is_some_and(|it| it.trim().is_empty());
        let line = file.text().get(file.line_around(place.start)).unwrap_or_default();
        is_shell || outline.piece_at(place.start).is_some_and(|piece| is_used(piece, line))
    });
    places
}

//! A Jupyter notebook as one source file, and the way back from that text to its cells.

use std::{io, mem};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::text::span_in;

/// A place in a notebook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cell {
    /// The cell's place among all cells, from 1.
    pub number: usize,
    /// The line in the cell, from 1.
    pub line: usize,
}

/// The code of a notebook.
#[derive(Default)]
pub(crate) struct Notebook {
    /// Its code cells, one after another.
    pub text: String,
    /// The same with spaces for IPython's own commands, which no grammar reads.
    pub code: String,
    /// The extension of a file in its language.
    pub extension: &'static str,
    /// For each line of the text, its place in a cell and its line in the saved file.
    pub places: Vec<(Cell, usize)>,
}

#[derive(Deserialize)]
struct Saved<'a> {
    #[serde(borrow)]
    cells: Vec<SavedCell<'a>>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct SavedCell<'a> {
    cell_type: String,
    #[serde(borrow)]
    source: &'a RawValue,
}

impl Notebook {
    /// Reads format 4. A notebook in a language that no rule knows has no code.
    pub fn read(json: &str) -> io::Result<Self> {
        Self::parse(json).map_err(|why| io::Error::other(format!("it is not a notebook of format 4: {why}")))
    }

    fn parse(json: &str) -> serde_json::Result<Self> {
        let saved: Saved = serde_json::from_str(json)?;
        let language = ["/language_info/name", "/kernelspec/language"].iter().find_map(|it| saved.metadata.pointer(it));
        let extension = match language.and_then(|it| it.as_str()).unwrap_or("python").to_lowercase().as_str() {
            "typescript" | "javascript" => "ts",
            name if name.contains("python") => "py",
            _ => return Ok(Self::default()),
        };
        let (mut notebook, mut counted, mut saved_line) = (Self { extension, ..Self::default() }, 0, 1);
        for (number, cell) in (1..).zip(&saved.cells).filter(|(_, cell)| cell.cell_type == "code") {
            // A source is one text, or a list of its parts.
            let parts: Vec<&RawValue> = serde_json::from_str(cell.source.get()).unwrap_or_else(|_| vec![cell.source]);
            let (mut source, mut line) = (String::new(), 0);
            for part in parts {
                let start = span_in(json, part.get()).start;
                saved_line +=
                    json.get(mem::replace(&mut counted, start)..start).map_or(0, |it| it.matches('\n').count());
                for piece in serde_json::from_str::<String>(part.get())?.split_inclusive('\n') {
                    if source.is_empty() || source.ends_with('\n') {
                        line += 1;
                        notebook.places.push((Cell { number, line }, saved_line));
                    }
                    source.push_str(piece);
                }
            }
            notebook.add(&source);
        }
        Ok(notebook)
    }

    fn add(&mut self, cell: &str) {
        let is_foreign =
            cell.starts_with("%%") && !["%%time", "%%capture", "%%writefile"].iter().any(|it| cell.starts_with(it));
        for line in cell.lines() {
            let command = line.trim_start().strip_prefix(['!', '%']).filter(|it| !it.starts_with([' ', '=']));
            let is_blanked = is_foreign || self.extension == "py" && command.is_some();
            self.text.extend([line, "\n"]);
            self.code += &if is_blanked { " ".repeat(line.len()) } else { line.to_owned() };
            self.code.push('\n');
        }
    }
}

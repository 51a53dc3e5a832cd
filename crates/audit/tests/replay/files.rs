use std::io::Write;

use checkrein_audit::{Fault, Sources};
use flate2::write::GzEncoder;

use crate::{Shelf, looping};

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn names(faults: &[Fault]) -> Vec<&str> {
    faults.iter().map(|fault| fault.path.rsplit('/').next().unwrap()).collect()
}

#[test]
fn a_file_is_known_by_its_content_however_it_was_saved() {
    let shelf = Shelf::new();
    shelf.write("a.txt", format!("\u{feff}\r\n{}\r\n\r\n{}", looping("a"), looping("b")));
    shelf.write("b", gzipped(&looping("c").to_string()));
    let mut long = looping("d");
    long["a note"] = "é".repeat(400_000).into();
    shelf.lines("c.jsonl", &[long, looping("e")]);
    let audit = shelf.audit();
    assert_eq!(audit.runs.iter().map(|run| run.id.as_str()).collect::<String>(), "abcde");
    assert_eq!((audit.skipped, audit.damaged), (vec![], vec![]));
}

#[test]
fn torn_and_foreign_files_are_named_and_the_rest_is_read() {
    let (shelf, line) = (Shelf::new(), looping("a").to_string());
    let (cut, packed) = (line.split_at(line.len() / 2).0, gzipped(&line));
    shelf.write("cut.jsonl", cut);
    shelf.write("empty", "");
    shelf.write("picture.png", b"\x89PNG\r\n\x1a\n\0\xff");
    shelf.write("settings.json", r#"{"theme": "dark"}"#);
    shelf.write("torn.gz", &packed[..packed.len() - 9]);
    shelf.write("unfinished.jsonl", format!("{line}\n{cut}"));
    let audit = shelf.audit();
    assert_eq!(names(&audit.skipped), ["cut.jsonl", "empty", "picture.png", "settings.json", "torn.gz"]);
    assert_eq!((names(&audit.damaged), audit.runs.len(), audit.files), (vec!["unfinished.jsonl"], 1, 1));
    assert!(audit.damaged[0].why.starts_with("line 2: "), "{:?}", audit.damaged);
}

#[test]
fn a_file_named_twice_counts_once_and_a_missing_one_is_an_error() {
    let shelf = Shelf::new();
    let file = shelf.lines("runs.jsonl", &[looping("a")]);
    let sources = Sources::at(&[file.clone(), shelf.0.path().to_owned()]).unwrap();
    assert_eq!(sources.bytes(), file.metadata().unwrap().len());
    assert!(Sources::at(&[file.with_file_name("absent")]).unwrap_err().to_string().contains("absent"));
}

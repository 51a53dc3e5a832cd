//! Answers what a shell line leaves to this machine.

use std::path::{Path, PathBuf};

use checkrein_shell::{MAX_BYTES, Machine};

use super::disk::Disk;
use super::edits::text_of;
use crate::git;

pub(crate) struct ThisMachine;

fn absolute(path: &str) -> PathBuf {
    Disk::new(Path::new("/")).absolute(Path::new(path))
}

impl Machine for ThisMachine {
    fn text(&self, path: &str) -> Option<String> {
        let path = absolute(path);
        path.metadata().ok().filter(|file| file.len() <= MAX_BYTES as u64).and_then(|_| text_of(&path))
    }

    fn has(&self, path: &str) -> bool {
        absolute(path).exists()
    }

    fn git_alias(&self, folder: &str, name: &str) -> Option<String> {
        git::text(&absolute(folder), &["config", "--get", &format!("alias.{name}")]).ok()
    }
}

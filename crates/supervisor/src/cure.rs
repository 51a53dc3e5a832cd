//! Words for a program that does not start.

use std::ffi::OsStr;
use std::path::Path;
use std::{env, io};

/// Why a program did not start, and the likely cure.
pub fn why_not(program: &OsStr, error: &io::Error) -> String {
    let is_file = Path::new(program).is_file();
    match error.kind() {
        io::ErrorKind::PermissionDenied if is_file => {
            "permission is denied; `chmod +x` it, or name its interpreter before it".to_owned()
        }
        io::ErrorKind::NotFound if !is_file && program.to_string_lossy().contains([' ', '=']) => {
            "it is not found; for a shell line, write `-- sh -c 'LINE'`".to_owned()
        }
        io::ErrorKind::NotFound if is_file && has_folder(program) => {
            "its interpreter is not found; look at its `#!` line, which must not end in CRLF".to_owned()
        }
        io::ErrorKind::NotFound => format!("it is not found{}", where_to_find(program)),
        _ => error.to_string(),
    }
}

/// Where a program was looked for. Under cron that is seldom where its owner thinks.
pub fn where_to_find(program: &OsStr) -> String {
    let place = if has_folder(program) {
        format!("from {}", env::current_dir().unwrap_or_default().display())
    } else {
        format!("on the PATH ({})", env::var_os("PATH").unwrap_or_default().display())
    };
    format!(" {place}; check its spelling, or give its full path")
}

fn has_folder(program: &OsStr) -> bool {
    program.as_encoded_bytes().contains(&b'/')
}

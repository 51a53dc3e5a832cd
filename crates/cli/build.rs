//! Links the optimised binary statically on Linux with glibc, which takes a third off a hook's whole life.
//!
//! `-C target-feature=+crt-static` would do it, but only as a flag for the whole build, which `cargo install` does not
//! pass on and procedural macros cannot take. So the linker is given stand-ins for the shared libraries that Rust asks
//! for, each naming the static ones. Where those are not installed, the binary is linked as usual.
//!
//! The functions in `hook_order.txt` are also put together in that order, which saves a hook most of its page
//! faults. A name that no longer matches costs only that saving.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SHARED: [&str; 7] = ["c", "m", "gcc_s", "dl", "pthread", "rt", "util"];
const STATIC: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn find(library: &str) -> Option<String> {
    let found = Command::new("cc").arg(format!("-print-file-name={library}")).output().ok()?;
    Some(String::from_utf8(found.stdout).ok()?.trim().to_owned()).filter(|path| Path::new(path).is_absolute())
}

fn hook_order_script() -> String {
    let sections = include_str!("hook_order.txt").lines().map(|name| format!("*(.text.{name} .text.unlikely.{name})"));
    format!("SECTIONS {{ .text.hook : {{ {} }} }} INSERT BEFORE .text;", sections.collect::<Vec<_>>().join(" "))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let var = |name| env::var(name).unwrap_or_default();
    let is_native = var("TARGET") == var("HOST") && var("TARGET").ends_with("linux-gnu");
    let is_plain = !var("CARGO_ENCODED_RUSTFLAGS").contains("crt-static") && var("PROFILE") == "release";
    let Some(libraries) =
        STATIC.iter().map(|name| find(name)).collect::<Option<Vec<_>>>().filter(|_| is_native && is_plain)
    else {
        return Ok(());
    };
    let folder = PathBuf::from(var("OUT_DIR"));
    for name in SHARED {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP(\"{}\")", libraries.join("\" \"")))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // Not every linker takes such a script, so one that was chosen gets none.
    if var("RUSTC_LINKER").is_empty() && !var("CARGO_ENCODED_RUSTFLAGS").contains("link") {
        fs::write(folder.join("hook_order.ld"), hook_order_script())?;
        println!("cargo::rustc-link-arg-bins=-Wl,-T,{}", folder.join("hook_order.ld").display());
    }
    Ok(())
}

//! One module a command. None holds logic of its own.

pub mod approve;
pub mod audit;
pub mod calibrate;
pub mod cases;
pub mod check;
pub mod completions;
pub mod doctor;
pub mod export;
pub mod extend;
pub mod hook;
pub mod init;
pub mod limits;
pub mod lint;
pub mod man;
pub mod notify;
pub mod proxy;
pub mod restore;
pub mod rules;
#[cfg(unix)]
pub mod run;
pub mod runs;
pub mod show;
pub mod spend;
pub mod status;
pub mod stop;
pub mod top;
pub mod trust;
pub mod uninstall;
pub mod waive;

use checkrein_hosts::{HOSTS, Host};
use checkrein_session::Project;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// The project that the command runs in.
fn this_project() -> std::io::Result<Project> {
    Ok(Project::find(&std::env::current_dir()?))
}

/// Reads a host's name.
fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    let names = PossibleValuesParser::new(HOSTS.iter().map(|host| host.name));
    names.try_map(|name| checkrein_hosts::named(&name).ok_or("no such host"))
}

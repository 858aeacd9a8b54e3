//! Starting Python takes a hundred times as long as most searches, so this program starts in its place.
//! It reads no options and prints no results. All of that is in `grepseek.cli`, whoever runs it.

#[cfg(target_os = "linux")]
mod call;
#[cfg(target_os = "linux")]
mod resident;
#[cfg(target_os = "linux")]
mod surroundings;

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// The installer writes this script beside us, with the path of the right Python in it.
const SCRIPT: &str = "grepseek-python";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let beside_us = env::current_exe().and_then(|path| path.canonicalize());
    let script = beside_us.map_or_else(|_| SCRIPT.into(), |path| path.with_file_name(SCRIPT));

    #[cfg(target_os = "linux")]
    match call::hand_over(&script, &arguments) {
        Ok(Some(status)) => return ExitCode::from(status),
        Ok(None) => {}
        Err(message) => return failed(message),
    }

    let error = Command::new(&script).args(&arguments).exec();
    failed(&format!("cannot run {}: {error}. Install grepseek again", script.display()))
}

fn failed(message: &str) -> ExitCode {
    eprintln!("grepseek: {message}");
    ExitCode::from(2)
}

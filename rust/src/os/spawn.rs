//! Starts a real program, confined as far as the system allows.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Launch {
    pub program: PathBuf,
    pub argv: Vec<OsString>,
    pub folder: PathBuf,
    /// All that it may read, and all that it may execute. Missing paths are skipped.
    pub readable: Vec<PathBuf>,
    pub executable: Vec<PathBuf>,
    pub memory_bytes: u64,
    pub cpu_seconds: u64,
    /// The process group to join, which is killed when the caller ends.
    pub group: i32,
}

/// Returns the process id, which the caller must reap, and whether Landlock confines it.
pub fn spawn(launch: &Launch, [stdin, stdout, stderr]: [File; 3]) -> io::Result<(u32, bool)> {
    let mut command = Command::new(&launch.program);
    command
        .arg0(&launch.argv[0])
        .args(&launch.argv[1..])
        .current_dir(&launch.folder)
        .process_group(launch.group);
    // Nothing can be created under this TMPDIR, so `sort` cannot spill even without Landlock.
    command.env_clear().env("LC_ALL", "C").env("TMPDIR", "/dev/null");
    command.stdin(stdin).stdout(stdout).stderr(stderr);
    // Landlock binds a thread and its children. Confining a throwaway thread avoids running code
    // between fork and exec, so the spawn stays cheap however large the host process is.
    let confined_spawn = || {
        let landlocked = confine_thread(launch)?;
        let mut child = command.spawn()?;
        if let Err(error) = limit(child.id(), launch) {
            child.kill()?;
            child.wait()?;
            return Err(error);
        }
        Ok((child.id(), landlocked))
    };
    std::thread::scope(|scope| scope.spawn(confined_spawn).join().expect("spawning does not panic"))
}

#[cfg(target_os = "linux")]
fn confine_thread(launch: &Launch) -> io::Result<bool> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
        path_beneath_rules,
    };
    let restrict = || {
        Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))?
            .handle_access(AccessNet::from_all(ABI::V6))?
            .scope(Scope::from_all(ABI::V6))?
            .create()?
            .add_rules(path_beneath_rules(&launch.readable, AccessFs::ReadFile | AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(&launch.executable, AccessFs::ReadFile | AccessFs::Execute))?
            .restrict_self()
    };
    Ok(restrict().map_err(io::Error::other)?.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(target_os = "linux")]
fn limit(process: u32, launch: &Launch) -> io::Result<()> {
    for (resource, most) in [
        (libc::RLIMIT_DATA, launch.memory_bytes),
        // The caller kills at its deadline. This ends a child whose parent has been stopped.
        (libc::RLIMIT_CPU, launch.cpu_seconds),
        (libc::RLIMIT_FSIZE, 0),
        (libc::RLIMIT_CORE, 0),
    ] {
        let mut inherited = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: every pointer is null or points to an `rlimit` that outlives the call.
        let failed = unsafe {
            libc::getrlimit(resource, &mut inherited);
            let most = inherited.rlim_max.min(most as _);
            libc::prlimit(
                process as _,
                resource,
                &libc::rlimit { rlim_cur: most, rlim_max: most },
                std::ptr::null_mut(),
            ) != 0
        };
        if failed && io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH) {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn confine_thread(_: &Launch) -> io::Result<bool> {
    Ok(false)
}

#[cfg(not(target_os = "linux"))]
fn limit(_: u32, _: &Launch) -> io::Result<()> {
    Ok(())
}

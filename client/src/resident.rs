//! Reaching the resident process, and starting it if there is none.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::surroundings::Surroundings;

pub struct Resident<'a> {
    pub script: &'a Path,
    pub surroundings: Surroundings,
    pub idle_seconds: u32,
}

impl Resident<'_> {
    /// Also says whether this call started it.
    pub fn connect(&self) -> io::Result<(UnixStream, bool)> {
        let folder = private_folder()?;
        let socket = folder.join(format!("{:016x}.sock", self.surroundings.fingerprint));
        if let Ok(stream) = UnixStream::connect(&socket) {
            return Ok((stream, false));
        }
        let _turn = lock(&folder)?;
        match UnixStream::connect(&socket) {
            Ok(stream) => return Ok((stream, false)),
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(&socket)?,
            Err(_) => {}
        }
        // We listen on its behalf, so that calls queue while it loads and nobody starts a second one.
        let listener = UnixListener::bind(&socket)?;
        let stream = UnixStream::connect(&socket)?;
        self.start(listener)?;
        Ok((stream, true))
    }

    fn start(&self, listener: UnixListener) -> io::Result<()> {
        let mut command = Command::new(self.script);
        command.arg("--resident").arg(self.idle_seconds.to_string()).current_dir("/");
        command.env_clear().envs(&self.surroundings.variables);
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: this is one system call, and takes no lock.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command.spawn().map(drop)
    }
}

fn private_folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let parent = env::var_os("XDG_RUNTIME_DIR").filter(|path| !path.is_empty()).unwrap_or("/tmp".into());
    let folder = Path::new(&parent).join(format!("grepseek-resident-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    // Anyone could have made it first, to be sent our keys.
    let found = fs::symlink_metadata(&folder)?;
    if found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 {
        Ok(folder)
    } else {
        Err(ErrorKind::PermissionDenied.into())
    }
}

/// It gives up after a second, since the holder may have been suspended.
fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    for _ in 0..200 {
        if file.try_lock().is_ok() {
            return Ok(file);
        }
        sleep(Duration::from_millis(5));
    }
    Err(ErrorKind::TimedOut.into())
}

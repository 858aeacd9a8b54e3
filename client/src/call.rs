//! One command, run by the resident process. `grepseek.serving.resident.call` is the other end.

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use crate::resident::Resident;
use crate::surroundings::{names_our_own_files, surroundings};

const COMMANDS: [&str; 3] = ["search", "find", "ask"];
const IDLE_SECONDS: u32 = 600;
/// A resident that is merely busy says so much sooner.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

const YOUR_TURN: u8 = b'T';
const BUSY: u8 = b'B';
const WRITING: u8 = b'W';
const STATUS: u8 = b'S';
const INTERRUPT: u8 = b'I';

const BAD_SECONDS: &str = "GREPSEEK_KEEP_WARM must be a number of seconds, or 0 for no resident process";
const CUT_SHORT: &str = "the resident process ended while it was writing, so the output is not whole. \
    Run the command again";

static CONNECTION: AtomicI32 = AtomicI32::new(-1);
static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The exit status, or None if nothing has been written and the command is still to be run.
pub fn hand_over(script: &Path, arguments: &[OsString]) -> Result<Option<u8>, &'static str> {
    if !arguments.first().is_some_and(|first| COMMANDS.iter().any(|command| first == command)) {
        return Ok(None);
    }
    let idle_seconds = match env::var_os("GREPSEEK_KEEP_WARM").filter(|value| !value.is_empty()) {
        Some(value) => value.to_string_lossy().parse().map_err(|_| BAD_SECONDS)?,
        None => IDLE_SECONDS,
    };
    let config = env::var_os("GREPSEEK_CONFIG");
    if idle_seconds == 0 || arguments.iter().chain(&config).any(|word| names_our_own_files(word)) {
        return Ok(None);
    }
    let resident = surroundings(script).map(|surroundings| Resident { script, surroundings, idle_seconds });
    match resident.and_then(|resident| wait_for_turn(&resident)) {
        Some(stream) if send(&stream, arguments).is_ok() => wait_for_status(&stream),
        _ => Ok(None),
    }
}

fn wait_for_turn(resident: &Resident) -> Option<UnixStream> {
    // One that hangs up is leaving, as it does when the code has changed, and another can take its place.
    for _ in 0..2 {
        let (stream, is_new) = resident.connect().ok()?;
        stream.set_read_timeout(Some(LONGEST_WAIT)).ok()?;
        match next_byte(&stream) {
            Ok(YOUR_TURN) => return stream.set_read_timeout(None).ok().map(|()| stream),
            Ok(BUSY) => break,
            Err(error) if error.kind() == ErrorKind::WouldBlock || is_new => break,
            _ => {}
        }
    }
    None
}

/// Two numbers, the arguments and the variables, with our three streams and our folder attached.
fn send(mut stream: &UnixStream, arguments: &[OsString]) -> io::Result<()> {
    let variables = env::vars_os().flat_map(|(name, value)| [name, value]);
    let words: Vec<OsString> = arguments.iter().cloned().chain(variables).collect();
    let body = words.iter().map(|word| word.as_bytes()).collect::<Vec<_>>().join(&0);
    let header = [body.len(), arguments.len()].map(|number| (number as u32).to_le_bytes()).concat();

    let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
    let folder = rustix::fs::open(".", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let files = [stdin.as_fd(), stdout.as_fd(), stderr.as_fd(), folder.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&files));
    let message = [header, body].concat();
    let sent = rustix::net::sendmsg(stream, &[IoSlice::new(&message)], &mut attached, SendFlags::NOSIGNAL)?;
    stream.write_all(&message[sent..])
}

fn wait_for_status(stream: &UnixStream) -> Result<Option<u8>, &'static str> {
    CONNECTION.store(stream.as_raw_fd(), SeqCst);
    // SAFETY: the handler makes only calls that are allowed in one.
    let before = unsafe { libc::signal(libc::SIGINT, pass_on_interrupt as *const () as libc::sighandler_t) };
    // SAFETY: it puts back what was there.
    let restore = || unsafe { libc::signal(libc::SIGINT, before) };
    if before == libc::SIG_IGN {
        restore(); // A script's background job is not meant to hear Ctrl-C.
    }
    let mut has_written = false;
    let status = loop {
        match next_byte(stream) {
            Ok(WRITING) => has_written = true,
            Ok(STATUS) => break next_byte(stream).ok(),
            _ => break None,
        }
    };
    restore();
    match status {
        None if WAS_INTERRUPTED.load(SeqCst) => Ok(Some(130)),
        None if has_written => Err(CUT_SHORT),
        status => Ok(status),
    }
}

/// A second Ctrl-C ends this program, which the resident notices too.
extern "C" fn pass_on_interrupt(_: libc::c_int) {
    WAS_INTERRUPTED.store(true, SeqCst);
    // SAFETY: both may be called from a handler, and the byte outlives the call.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::write(CONNECTION.load(SeqCst), [INTERRUPT].as_ptr().cast(), 1);
    }
}

fn next_byte(mut stream: &UnixStream) -> io::Result<u8> {
    let mut byte = [0];
    stream.read_exact(&mut byte).map(|()| byte[0])
}

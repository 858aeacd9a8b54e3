//! Survives a mapped file being cut short, as `cp new old` does, while it is being read.
//!
//! Reading past the new end raises SIGBUS, which would kill the host process. The handler puts
//! zeros there instead and leaves a mark, so that the reader can throw its result away.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

struct Slot {
    start: AtomicUsize,
    end: AtomicUsize,
    tripped: AtomicBool,
}

// A signal handler may not lock or allocate, hence a fixed table.
static SLOTS: [Slot; 2048] = [const {
    Slot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), tripped: AtomicBool::new(false) }
}; 2048];
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// Covers one mapping until dropped.
pub struct BusErrorGuard(&'static Slot);

impl BusErrorGuard {
    /// `None` when the table is full.
    pub fn new(mapped: &[u8]) -> Option<BusErrorGuard> {
        PREVIOUS.get_or_init(install);
        let start = mapped.as_ptr() as usize;
        let slot = SLOTS.iter().find(|slot| slot.start.compare_exchange(0, start, SeqCst, SeqCst).is_ok())?;
        slot.tripped.store(false, SeqCst);
        slot.end.store(start + mapped.len(), SeqCst);
        Some(BusErrorGuard(slot))
    }

    pub fn tripped(&self) -> bool {
        self.0.tripped.load(SeqCst)
    }
}

impl Drop for BusErrorGuard {
    fn drop(&mut self) {
        self.0.end.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
    }
}

fn install() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the SA_SIGINFO signature.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: `info` comes from the operating system; only a range that a live guard owns is
    // remapped; and nothing here locks or allocates.
    unsafe {
        let address = (*info).si_addr() as usize;
        for slot in &SLOTS {
            let range = slot.start.load(SeqCst)..slot.end.load(SeqCst);
            if range.start != 0 && range.contains(&address) {
                slot.tripped.store(true, SeqCst);
                let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
                if libc::mmap(range.start as _, range.len(), libc::PROT_READ, flags, -1, 0)
                    != libc::MAP_FAILED
                {
                    return;
                }
            }
        }
        if let Some(previous) = PREVIOUS.get() {
            libc::sigaction(signal, previous, ptr::null_mut());
        }
        libc::raise(signal);
    }
}

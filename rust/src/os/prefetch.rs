//! Asking the processor for memory before a scan needs it.

/// Loads a byte at each offset. Finding a page takes longer than reading it, above all in a virtual
/// machine, and the processor finds several at once if the loads come together.
#[inline(always)]
pub fn touch(text: &[u8], offsets: impl Iterator<Item = usize>) {
    std::hint::black_box(offsets.fold(0, |sum, at| sum ^ text.get(at).copied().unwrap_or(0)));
}

/// How far ahead of a scan to ask for memory. The processor's own prefetcher stops at each page.
pub const PREFETCH_AHEAD: usize = 2048;

#[inline(always)]
pub fn prefetch_ahead(reading: *const u8) {
    prefetch(reading.wrapping_add(PREFETCH_AHEAD));
}

#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint; it never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0)
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

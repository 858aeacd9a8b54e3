//! How many cores to use, and sharing many small tasks among them, such as a look at each file of a folder.

/// Fewer than this are not worth a thread.
const ITEMS_A_THREAD: usize = 512;

/// `GREPSEEK_THREADS`, or else the cores that this process may use.
pub fn threads() -> usize {
    let chosen = std::env::var("GREPSEEK_THREADS").ok().and_then(|text| text.parse().ok());
    chosen.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

/// The outcomes are in the order of the items.
pub fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let (share, work) = (items.len().div_ceil(threads()).max(ITEMS_A_THREAD), &work);
    std::thread::scope(|scope| {
        let (own, others) = items.split_at(share.min(items.len()));
        let spawn = |part| scope.spawn(move || <[_]>::iter(part).map(work).collect::<Vec<_>>());
        let helpers: Vec<_> = others.chunks(share).map(spawn).collect();
        let theirs = helpers.into_iter().flat_map(|thread| thread.join().expect("the work does not panic"));
        own.iter().map(work).chain(theirs).collect()
    })
}

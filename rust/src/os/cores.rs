//! How many cores to use, and sharing many small tasks among them, such as a look at each file of a folder.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

/// Fewer than this are not worth a thread.
const ITEMS_A_THREAD: usize = 512;

/// `GREPSEEK_THREADS`, or else the cores that this process may use.
pub fn threads() -> usize {
    let chosen = std::env::var("GREPSEEK_THREADS").ok().and_then(|text| text.parse().ok());
    // Asking the system reads several files, which takes as long as a small search.
    static CORES: LazyLock<Option<NonZeroUsize>> =
        LazyLock::new(|| std::thread::available_parallelism().ok());
    chosen.or(*CORES).map_or(1, usize::from)
}

/// The outcomes are in the order of the items.
pub fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    on_all_cores_with(items, |(), item| work(item))
}

/// The same, where each thread keeps something of its own from one item to the next.
pub fn on_all_cores_with<T: Sync, U: Send, Kept: Default>(
    items: &[T],
    work: impl Fn(&mut Kept, &T) -> U + Sync,
) -> Vec<U> {
    let run = &|part: &[T]| {
        let mut kept = Kept::default();
        part.iter().map(|item| work(&mut kept, item)).collect::<Vec<_>>()
    };
    let share = items.len().div_ceil(threads()).max(ITEMS_A_THREAD);
    std::thread::scope(|scope| {
        let (own, others) = items.split_at(share.min(items.len()));
        let spawn = |part| scope.spawn(move || run(part));
        let helpers: Vec<_> = others.chunks(share).map(spawn).collect();
        let theirs = helpers.into_iter().flat_map(|thread| thread.join().expect("the work does not panic"));
        run(own).into_iter().chain(theirs).collect()
    })
}

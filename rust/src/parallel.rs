//! Many small tasks of one kind, such as a look at each file of a folder, shared among the cores.

use crate::pool;

/// Fewer than this are not worth a thread.
const ITEMS_A_THREAD: usize = 512;

/// The outcomes are in the order of the items.
pub fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let (share, work) = (items.len().div_ceil(pool::threads()).max(ITEMS_A_THREAD), &work);
    std::thread::scope(|scope| {
        let (own, others) = items.split_at(share.min(items.len()));
        let spawn = |part| scope.spawn(move || <[_]>::iter(part).map(work).collect::<Vec<_>>());
        let threads: Vec<_> = others.chunks(share).map(spawn).collect();
        let theirs = threads.into_iter().flat_map(|thread| thread.join().expect("the work does not panic"));
        own.iter().map(work).chain(theirs).collect()
    })
}

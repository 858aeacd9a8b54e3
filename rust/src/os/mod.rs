//! What the kernel asks of the operating system and the processor: mapped files, signals, cores, file
//! metadata and confined programs. Nothing here knows about searching.

mod bus_error;
mod cores;
mod disk;
mod mapping;
mod prefetch;
mod spawn;
mod stamp;

pub use cores::{on_all_cores, on_all_cores_with, threads};
pub use disk::DiskActivity;
pub use mapping::Mapping;
pub use prefetch::{PREFETCH_AHEAD, prefetch, prefetch_ahead, touch};
pub use spawn::{Launch, spawn};
pub use stamp::{CLOCK_TICKS, LastFolder, Stamp, has_settled, stamp_of};

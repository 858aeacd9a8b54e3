//! Descriptors, threads and confined programs, as Python asks for them.

use std::fs::File;
use std::os::fd::{BorrowedFd, RawFd};

use pyo3::prelude::*;

use crate::os::{self, Launch};

pub fn duplicate(descriptor: RawFd) -> PyResult<File> {
    // SAFETY: the caller keeps its descriptor open for the length of the call.
    Ok(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?.into())
}

#[pyfunction]
pub fn threads() -> usize {
    os::threads()
}

#[pyfunction]
pub fn spawn(
    py: Python,
    launch: Launch,
    stdin: RawFd,
    stdout: RawFd,
    stderr: RawFd,
) -> PyResult<(u32, bool)> {
    let streams = [duplicate(stdin)?, duplicate(stdout)?, duplicate(stderr)?];
    Ok(py.detach(|| os::spawn(&launch, streams))?)
}

//! Checking globs, and finding the credentials in documents.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::left_out::{Globs, TrackedHidden, Why, credentials};
use crate::os::on_all_cores;

pub fn bad_glob(error: ignore::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pyfunction]
pub fn check_glob(glob: String) -> PyResult<()> {
    Globs::new(&[glob], &[]).map(drop).map_err(bad_glob)
}

#[pyfunction]
pub fn fingerprint_of_git_index(py: Python, index: PathBuf) -> u64 {
    py.detach(|| TrackedHidden::read(&index).fingerprint())
}

#[pyfunction]
pub fn credentials_in(py: Python, paths: Vec<PathBuf>) -> Vec<Option<Why>> {
    py.detach(|| on_all_cores(&paths, |path| credentials::in_file(path, u64::MAX)))
}

#[pyfunction]
pub fn credentials_of(name: PathBuf, bytes: &[u8]) -> Option<Why> {
    credentials::by_name("".as_ref(), name.as_os_str()).or_else(|| credentials::in_bytes(bytes))
}

#[pyfunction]
pub fn keys_in(text: &[u8]) -> Vec<(usize, usize)> {
    credentials::keys_in(text).map(|key| (key.start, key.end)).collect()
}

#[pyfunction]
pub fn are_password_columns(names: Vec<String>) -> bool {
    credentials::are_password_columns(names.iter().map(String::as_str))
}

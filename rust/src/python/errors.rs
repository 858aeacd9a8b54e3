//! The kernel's reasons for giving up, as Python exceptions.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(_native, HandOver, PyException);
pyo3::create_exception!(_native, WasCut, HandOver);

impl From<crate::HandOver> for PyErr {
    fn from(reason: crate::HandOver) -> PyErr {
        if reason == crate::WAS_CUT { WasCut::new_err(reason.0) } else { HandOver::new_err(reason.0) }
    }
}

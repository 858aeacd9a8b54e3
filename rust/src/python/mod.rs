//! The `grepseek._native` module, which is all that Python sees of the kernel. `_native.pyi` describes it.

mod assist;
mod corpus;
mod errors;
mod left_out;
mod os;
mod rank;
mod search;
mod sketch;
mod stage;
mod tree;
mod words;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::assist::{Term, branches, count_words, fold_spelling};
    #[pymodule_export]
    use super::corpus::Mapping;
    #[pymodule_export]
    use super::errors::{HandOver, WasCut};
    #[pymodule_export]
    use super::left_out::{
        are_password_columns, check_glob, credentials_in, credentials_of, fingerprint_of_git_index, keys_in,
    };
    #[pymodule_export]
    use super::os::{spawn, threads};
    #[pymodule_export]
    use super::rank::{Cover, Lookup, Wording, feature_names, is_english, language_in};
    #[pymodule_export]
    use super::search::Search;
    #[pymodule_export]
    use super::sketch::{Sketch, build_sketch};
    #[pymodule_export]
    use super::stage::{Stage, print_lines};
    #[pymodule_export]
    use super::tree::{Files, Scrub, Tree, changed_files, changed_in_pack, search_files};
    #[pymodule_export]
    use super::words::{may_be_mistyped, meant_in, meant_in_english, related_words};
}

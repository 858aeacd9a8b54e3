//! Which of the files below a folder a command searches.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use crate::HandOver;

const INVALID: HandOver = HandOver("a glob or a file type is invalid");

/// In ripgrep's syntax, each with whether it ignores case.
pub type GlobList = Vec<(String, bool)>;

pub struct FileFilter {
    files: Override,
    folders: Override,
    types: Types,
    max_depth: Option<usize>,
}

impl FileFilter {
    /// Each of `types` is a name, and whether it is wanted or ruled out. Globs start at `working_folder`.
    pub fn new(
        working_folder: &Path,
        files: &GlobList,
        folders: &GlobList,
        types: &[(String, bool)],
        max_depth: Option<usize>,
    ) -> Result<FileFilter, HandOver> {
        let mut chosen = TypesBuilder::new();
        if !types.is_empty() {
            chosen.add_defaults();
        }
        for (name, wanted) in types {
            if *wanted {
                chosen.select(name)
            } else {
                chosen.negate(name)
            };
        }
        let [files, folders] = [files, folders].map(|globs| {
            let mut builder = OverrideBuilder::new(working_folder);
            for (glob, any_case) in globs {
                builder.case_insensitive(*any_case)?.add(glob)?;
            }
            builder.build()
        });
        let file_filter = || {
            Ok::<_, ignore::Error>(FileFilter {
                files: files?,
                folders: folders?,
                types: chosen.build()?,
                max_depth,
            })
        };
        file_filter().map_err(|_| INVALID)
    }

    pub(super) fn takes_all(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty() && self.types.is_empty() && self.max_depth.is_none()
    }

    /// `path` is as it would be printed, and is `below` a folder that was named.
    pub(super) fn takes(&self, path: &Path, below: &Path) -> bool {
        let verdict = self.files.matched(path, false);
        let mut folders = path.ancestors().zip(below.iter()).skip(1);
        (verdict.is_whitelist() || verdict.is_none() && !self.types.matched(path, false).is_ignore())
            && self.max_depth.is_none_or(|most| below.iter().count() <= most)
            && (self.folders.num_ignores() == 0
                || !folders.any(|(folder, _)| self.folders.matched(folder, true).is_ignore()))
    }
}

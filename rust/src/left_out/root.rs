//! One folder or file that the user asked to search.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::credentials;
use super::globs::Globs;
use super::reason::Why;

/// A folder or a file that the user named, with what they chose of it.
#[derive(Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Root {
    pub path: PathBuf,
    /// What its files' names start with. It is empty for a lone folder.
    pub name: PathBuf,
    pub exclude: Vec<String>,
    pub include: Vec<String>,
    /// Files of questions that a run is using, relative to `path`.
    pub questions: Vec<PathBuf>,
}

impl Root {
    /// What globs are matched against, if the root is one file.
    pub fn file_name(&self) -> &Path {
        Path::new(self.path.file_name().unwrap_or_default())
    }

    /// A file that was named is read though it is hidden or ignored. A shell's `*` names credentials too.
    pub fn why_not_this_file(&self, globs: &Globs) -> Option<Why> {
        let name = self.file_name();
        if !self.questions.is_empty() {
            Some(Why::Questions)
        } else if globs.excludes(name, false) {
            Some(Why::Excluded)
        } else {
            credentials::by_name(OsStr::new(""), name.as_os_str())
                .filter(|_| !globs.includes_credentials(name))
        }
    }
}

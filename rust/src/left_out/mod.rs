//! What is kept from every search of a folder, besides what its ignore files name, and why.

pub mod credentials;
pub mod folders;
mod globs;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use globs::Globs;

/// `grepseek.search.left_out` has the sentence for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Hidden,
    Ignored,
    Excluded,
    Cache,
    Link,
    Special,
    Unlistable,
    Dependencies,
    BuildOutput,
    Bytecode,
    Run,
    Questions,
    PrivateKey,
    /// Other text, with a private key or a token somewhere in it.
    HoldsKey,
    HoldsPasswords,
    Credentials,
    Passwords,
    SecretName,
}

#[cfg(feature = "python")]
impl<'py> pyo3::IntoPyObject<'py> for Why {
    type Target = pyo3::types::PyString;
    type Output = pyo3::Bound<'py, Self::Target>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: pyo3::Python<'py>) -> Result<Self::Output, Self::Error> {
        format!("{self:?}").into_pyobject(py)
    }
}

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

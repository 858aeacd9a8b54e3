//! Why a file or a folder is left out.

/// `grepseek.search.selection.left_out` has the sentence for each.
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

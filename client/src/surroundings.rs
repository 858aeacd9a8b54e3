//! What a process cannot change once it has started. Callers share a resident only if they agree in all of it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Raise it when the messages in `call.rs` change.
const PROTOCOL: u32 = 1;

/// Variables that Python, its libraries or a model read only once. A `*` stands for any beginning or end.
const READ_ONCE: &str = "GREPSEEK_CACHE GREPSEEK_THREADS GREPSEEK_KEEP_WARM HOME TMPDIR TZ LANG LC_* \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_RUNTIME_DIR GIT_CONFIG* PYTHON* LD_* HF_* HUGGINGFACE_* TQDM_* \
    OMP_* GOMP_* CUDA_* GGML_* LLAMA_* SSL_* *_CA_BUNDLE *_proxy *_PROXY";
/// Those among them that hold paths.
const PATHS: &str = "*_CACHE *HOME *DIR PYTHONPATH LD_LIBRARY_PATH SSL_CERT_FILE *_CA_BUNDLE";
const RIGHTS: [&str; 7] = ["Umask:", "Uid:", "Gid:", "Groups:", "CapEff:", "Seccomp", "Cpus_allowed:"];

pub struct Surroundings {
    /// All that a resident starts with. The others, keys among them, come and go with each call.
    pub variables: BTreeMap<OsString, OsString>,
    pub fingerprint: u64,
}

/// None if no other process can stand in for this one.
pub fn surroundings(script: &Path) -> Option<Surroundings> {
    let variables: BTreeMap<_, _> = env::vars_os().filter(|(name, _)| is_among(name, READ_ONCE)).collect();
    if variables.iter().any(|(name, value)| is_among(name, PATHS) && is_relative(value)) {
        return None;
    }
    let status = fs::read("/proc/self/status").ok()?;
    let status = String::from_utf8_lossy(&status);
    // A sandbox sets this, and nothing tells what it forbids or whether another forbids the same.
    if status.contains("NoNewPrivs:\t1") {
        return None;
    }
    let rights: Vec<_> =
        status.lines().filter(|line| RIGHTS.iter().any(|one| line.starts_with(one))).collect();
    let namespaces =
        ["mnt", "net", "pid", "user"].map(|kind| fs::read_link(format!("/proc/self/ns/{kind}")).ok());
    let limits = ["limits", "attr/current"].map(|name| fs::read(format!("/proc/self/{name}")).ok());
    let root = fs::metadata("/").ok().map(|root| (root.dev(), root.ino()));
    let priority = rustix::process::getpriority_process(None).ok();

    let mut hasher = DefaultHasher::new();
    (PROTOCOL, script, &variables, rights, namespaces, limits, root, priority).hash(&mut hasher);
    Some(Surroundings { variables, fingerprint: hasher.finish() })
}

/// Whether it has a path such as the one that a shell gives for `<(...)`.
pub fn names_our_own_files(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    ["/dev/fd/", "/proc/self/"].iter().any(|start| word.contains(start))
}

fn is_among(name: &OsStr, patterns: &str) -> bool {
    let name = name.as_bytes();
    patterns.split(' ').any(|pattern| match pattern.as_bytes() {
        [b'*', end @ ..] => name.ends_with(end),
        [start @ .., b'*'] => name.starts_with(start),
        whole => name == whole,
    })
}

fn is_relative(paths: &OsStr) -> bool {
    env::split_paths(paths).any(|path| !path.as_os_str().is_empty() && path.is_relative())
}

//! Folders that programs wrote: dependencies, build output and GrepSeek's own runs.
//!
//! A household has folders called `build` and `vendor` too, so such a name counts only beside a project's file.

use std::ffi::OsStr;
use std::path::Path;

use serde_json::Value;

use super::reason::Why;

pub const RUN_MANIFEST: &str = "run.json";
/// What a run writes beside the outputs that its manifest lists.
const ALSO_OF_A_RUN: [&str; 3] = [RUN_MANIFEST, "report.html", "checkpoints"];

const DEPENDENCIES: [&str; 5] =
    ["node_modules", "bower_components", "jspm_packages", "site-packages", "dist-packages"];
const BUILT_PROJECTS: &[&str] = &[
    "package.json",
    "pyproject.toml",
    "setup.py",
    "CMakeLists.txt",
    "meson.build",
    "build.gradle",
    "build.gradle.kts",
    "pubspec.yaml",
];
/// A folder's name, the files of which one must stand beside it, and what it then is.
const BESIDE: [(&str, &[&str], Why); 8] = [
    ("build", BUILT_PROJECTS, Why::BuildOutput),
    ("dist", BUILT_PROJECTS, Why::BuildOutput),
    ("target", &["Cargo.toml", "pom.xml", "build.sbt"], Why::BuildOutput),
    ("_build", &["mix.exs", "dune-project", "conf.py"], Why::BuildOutput),
    ("_site", &["_config.yml"], Why::BuildOutput),
    ("vendor", &["go.mod", "composer.json", "Gemfile", "Cargo.toml"], Why::Dependencies),
    ("deps", &["mix.exs"], Why::Dependencies),
    ("Pods", &["Podfile"], Why::Dependencies),
];
/// An entry that tells what the folder that holds it is.
const INSIDE: [(&str, Why); 5] = [
    ("pyvenv.cfg", Why::Dependencies),
    ("conda-meta", Why::Dependencies),
    ("CACHEDIR.TAG", Why::BuildOutput),
    ("CMakeCache.txt", Why::BuildOutput),
    ("project.assets.json", Why::BuildOutput),
];

/// Whether an entry of this name can decide what its own folder, or one beside it, is.
pub fn is_marker(name: &OsStr) -> bool {
    let beside = BESIDE.iter().flat_map(|(_, files, _)| files.iter());
    name == RUN_MANIFEST || INSIDE.iter().map(|(file, _)| file).chain(beside).any(|known| name == *known)
}

pub fn by_name(parent: &Path, name: &OsStr) -> Option<Why> {
    if DEPENDENCIES.iter().any(|known| name == *known) {
        return Some(Why::Dependencies);
    }
    if name == "__pycache__" {
        return Some(Why::Bytecode);
    }
    if name.as_encoded_bytes().ends_with(b".egg-info") {
        return Some(Why::BuildOutput);
    }
    let (_, files, why) = BESIDE.iter().find(|(known, ..)| name == *known)?;
    files.iter().any(|file| parent.join(file).is_file()).then_some(*why)
}

/// `has` says whether the folder has an entry of some name.
pub fn by_entries(has: impl Fn(&str) -> bool) -> Option<Why> {
    // A project may be built, or have its environment made, among its own sources.
    let (_, why) = INSIDE.iter().find(|(marker, _)| has(marker))?;
    (!BUILT_PROJECTS.iter().any(|project| has(project))).then_some(*why)
}

/// The entries that a run wrote in its folder. `None` if the `run.json` is another program's.
pub fn entries_of_run(manifest: &str) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(manifest).ok()?;
    manifest.get("grepseek")?;
    let outputs =
        manifest.get("outputs")?.as_array()?.iter().filter_map(|output| output.as_str()?.split('/').next());
    Some(outputs.chain(ALSO_OF_A_RUN).map(String::from).collect())
}

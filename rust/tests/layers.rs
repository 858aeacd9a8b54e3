//! Keeps the kernel's imports running one way: down the layers of `lib.rs`, and in no circle within a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_dir() || path.extension().is_some_and(|kind| kind == "rs"))
}

fn module_name(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().into()
}

/// The code of a file, or of every file below a folder, without comments or unit tests.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).map(|entry| code_of(&entry)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The name that follows each `prefix`, or every name of a group in braces.
fn names_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let is_gap = |character: char| !character.is_alphanumeric() && character != '_';
    let paths = code.split(prefix).skip(1).map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap(),
        None => rest.split(is_gap).next().unwrap(),
    });
    paths.flat_map(|path| path.split(is_gap)).filter(|name| !name.is_empty()).map(String::from).collect()
}

#[test]
fn a_folder_uses_only_the_layers_before_it() {
    let lib = code_of(&source_root().join("lib.rs"));
    let declared = lib.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let layers: Vec<&str> = declared.map(|name| name.trim_end_matches(';')).collect();
    assert_eq!(layers.len() + 1, entries(&source_root()).count(), "src/ holds lib.rs and its layers");
    for (index, layer) in layers.iter().enumerate() {
        let folder = source_root().join(layer);
        assert!(folder.is_dir(), "`{layer}` must be a folder");
        let used = names_after(&code_of(&folder), "crate::");
        for later in &layers[index + 1..] {
            assert!(!used.contains(*later), "`{layer}` uses `{later}`, which comes after it in lib.rs");
        }
    }
}

#[test]
fn the_modules_of_a_folder_import_each_other_in_no_circle() {
    for layer in entries(&source_root()).filter(|path| path.is_dir()) {
        assert_no_circle(&layer, "crate::");
    }
}

fn assert_no_circle(folder: &Path, parent: &str) {
    let own_path = format!("{parent}{}::", module_name(folder));
    let mut imports = BTreeMap::new();
    for module in entries(folder).filter(|path| !path.ends_with("mod.rs")) {
        let code = code_of(&module);
        let mut used = names_after(&code, &own_path);
        if module.is_dir() {
            assert_no_circle(&module, &own_path);
        } else {
            // In `super::file::Item` and `super::{one, other}`, these are the names of siblings.
            used.extend(names_after(&code, "super::"));
        }
        imports.insert(module_name(&module), used);
    }
    // `mod.rs` imports every module, so anything taken from it closes a circle.
    for (module, used) in &imports {
        for name in used {
            assert!(
                imports.contains_key(name),
                "{own_path}{module} must take `{name}` from the file that has it"
            );
        }
    }
    // Whatever cannot be peeled off, leaves first, is in a circle or uses one.
    while let Some((leaf, _)) =
        imports.iter().find(|(_, used)| used.iter().all(|name| !imports.contains_key(name)))
    {
        imports.remove(&leaf.clone());
    }
    assert!(imports.is_empty(), "there is a circle in {own_path} among {:?}", imports.keys());
}

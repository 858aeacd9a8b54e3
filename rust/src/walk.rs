//! Lists a folder as ripgrep does, with its `ignore` crate's rules.
//!
//! The crate's own walker does not say what it left out, which the sandbox needs to know, and it reads a
//! `.gitignore` outside a repository only if it may also read those of every folder above.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Paths are relative to the root, and in the order of `rg --sort path`.
#[derive(Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Walk {
    pub files: Vec<OsString>,
    pub folders: Vec<OsString>,
    /// Hidden or ignored. Nothing below one is listed.
    pub excluded: Vec<OsString>,
    /// Links, pipes, sockets and devices.
    pub special: Vec<OsString>,
    /// Folders that could not be listed, with the system's error number.
    pub failed: Vec<(OsString, i32)>,
    /// Where a new or changed file would change the rules, apart from the folders that were listed.
    pub outer_rules: Vec<OsString>,
}

/// The first kind of ignore file that has a verdict decides, and of one kind the nearest.
const KINDS: [&str; 3] = [".rgignore", ".ignore", ".gitignore"];

struct Level {
    /// One for each of `KINDS`, then the repository's excludes and the user's.
    rules: [Gitignore; 5],
    is_repository: bool,
}

struct Walker<'a> {
    root: &'a Path,
    skipped: &'a Path,
    levels: Vec<Level>,
    found: Walk,
}

/// `root` is a real path. The folder `skipped` is left out too.
pub fn walk(root: &Path, skipped: &Path) -> Walk {
    let found = walk_with(root, skipped, None);
    // The user has asked for this folder, so a pattern from above that ignores all of it does not count.
    if found.files.is_empty() { walk_with(root, skipped, Some(&root.join("any file"))) } else { found }
}

fn walk_with(root: &Path, skipped: &Path, spared: Option<&Path>) -> Walk {
    let mut walker = Walker { root, skipped, levels: Vec::new(), found: Walk::default() };
    for folder in root.ancestors().skip(1) {
        let mut paths = rule_files(folder);
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            paths.truncate(2);
        }
        walker.levels.insert(0, level(folder, &paths, spared));
        walker.found.outer_rules.extend(paths.into_iter().map(PathBuf::into_os_string));
    }
    walker.visit(root);
    walker.found
}

impl Walker<'_> {
    fn visit(&mut self, folder: &Path) {
        let listed = fs::read_dir(folder).and_then(|entries| {
            entries.map(|entry| entry.and_then(|e| Ok((e.file_name(), e.file_type()?)))).collect()
        });
        let mut entries: Vec<_> = match listed {
            Ok(entries) => entries,
            Err(error) => return self.fail(folder, &error),
        };
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.found.folders.push(self.name(folder));
        let is_hidden = |name: &OsString| name.as_encoded_bytes().starts_with(b".");
        let depth = self.levels.len();
        if entries.iter().any(|(name, _)| is_hidden(name)) {
            let paths = rule_files(folder);
            self.levels.push(level(folder, &paths, None));
            self.found.outer_rules.extend(paths.into_iter().skip(KINDS.len()).map(PathBuf::into_os_string));
        }
        for (file_name, kind) in entries {
            let path = folder.join(&file_name);
            let name = self.name(&path);
            if is_hidden(&file_name) || path == self.skipped || self.is_ignored(&path, kind.is_dir()) {
                self.found.excluded.push(name);
            } else if kind.is_dir() {
                self.visit(&path);
            } else if kind.is_file() {
                self.found.files.push(name);
            } else {
                self.found.special.push(name);
            }
        }
        self.levels.truncate(depth);
    }

    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        // Git's rules end at the top of the nearest repository.
        let top = self.levels.iter().rposition(|level| level.is_repository).unwrap_or(0);
        (0..5)
            .flat_map(|kind| {
                self.levels[if kind < 2 { 0 } else { top }..].iter().rev().map(move |l| &l.rules[kind])
            })
            .map(|rules| rules.matched(path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    fn fail(&mut self, folder: &Path, error: &io::Error) {
        self.found.failed.push((self.name(folder), error.raw_os_error().unwrap_or(libc::EIO)));
    }

    fn name(&self, path: &Path) -> OsString {
        path.strip_prefix(self.root).expect("it is below the root").into()
    }
}

fn rule_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = KINDS.iter().map(|kind| folder.join(kind)).collect();
    let mut git = folder.join(".git");
    if git.exists() {
        // In a worktree or a submodule it is a file that names the real one.
        if let Some(named) = read(&git).strip_prefix("gitdir:") {
            git = folder.join(named.trim());
            git = git.join(read(&git.join("commondir")).trim());
        }
        paths.push(git.join("info/exclude"));
        paths.extend(ignore::gitignore::gitconfig_excludes_path());
    }
    paths
}

/// Patterns that would ignore `spared` are dropped.
fn level(folder: &Path, paths: &[PathBuf], spared: Option<&Path>) -> Level {
    let compile = |lines: &[&str]| {
        let mut builder = GitignoreBuilder::new(folder);
        for line in lines {
            let _ = builder.add_line(None, line); // To git, a malformed line matches nothing.
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    };
    let rules = std::array::from_fn(|kind| {
        let text = paths.get(kind).map(|path| read(path)).unwrap_or_default();
        let mut lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
        if let Some(path) = spared {
            // Exceptions that follow such a pattern are a list of what may be seen, which must hold.
            let is_exception = |line: &&str| {
                line.starts_with('!')
                    && !line.rsplit(['/', '!']).next().is_some_and(|name| name.starts_with('.'))
                    && may_reach(&line[1..], path.strip_prefix(folder).unwrap_or(path))
            };
            let rest = lines.split_off(lines.iter().rposition(is_exception).unwrap_or(0));
            lines.extend(rest.iter().filter(|line| !compile(&[line]).matched(path, false).is_ignore()));
        }
        compile(&lines)
    });
    Level { rules, is_repository: paths.len() > KINDS.len() }
}

/// False only where a pattern plainly names another folder than the one that holds `file`.
fn may_reach(pattern: &str, file: &Path) -> bool {
    let pattern = pattern.trim_end().trim_end_matches('/');
    let literal = pattern
        .trim_start_matches('/')
        .split('/')
        .take_while(|part| !part.contains(['*', '?', '[', '{', '\\']));
    !pattern.contains('/') || literal.zip(file.parent().unwrap_or(file)).all(|(part, name)| name == part)
}

fn read(path: &Path) -> String {
    // Opening a pipe would wait for ever.
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).into_owned()
}

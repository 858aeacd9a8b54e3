//! The user's `exclude` and `include` globs, which are written as the lines of a `.gitignore` are.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// A glob that fits any file of one of these types was not written with credentials in mind.
const ORDINARY_TYPES: [&str; 14] =
    ["txt", "md", "csv", "tsv", "json", "yaml", "yml", "toml", "ini", "conf", "xml", "xlsx", "docx", "py"];

struct Glob {
    matcher: Gitignore,
    /// How many characters it spells out. Of an exclude and an include, the one with more decides.
    detail: usize,
    /// The folders on its way, if it is a path, and whether it spells out the name of each.
    way: Vec<(Gitignore, bool)>,
    names_hidden: bool,
    is_broad: bool,
}

pub struct Globs {
    exclude: Vec<Glob>,
    include: Vec<Glob>,
}

impl Globs {
    pub fn new(exclude: &[String], include: &[String]) -> Result<Globs, ignore::Error> {
        let compile = |globs: &[String], any_case| {
            globs.iter().map(|glob| Glob::new(glob, any_case)).collect::<Result<_, _>>()
        };
        // A slip of case must not have a private file searched.
        Ok(Globs { exclude: compile(exclude, true)?, include: compile(include, false)? })
    }

    pub fn excludes(&self, name: &Path, is_folder: bool) -> bool {
        let most_detail = |globs| fitting(globs, name, is_folder).map(|glob| glob.detail).max();
        // Excluding `*` to include `*.md` means the Markdown of every folder.
        let least = (is_folder && !self.include.is_empty()) as usize;
        most_detail(&self.exclude)
            .is_some_and(|detail| detail >= least && Some(detail) >= most_detail(&self.include))
    }

    /// As in a shell, only a glob that starts with a dot fits a hidden name.
    pub fn includes(&self, name: &Path, is_folder: bool) -> bool {
        self.including(name, is_folder).next().is_some()
    }

    pub fn includes_credentials(&self, name: &Path) -> bool {
        self.including(name, false).any(|glob| !glob.is_broad)
    }

    /// Whether an include has a path through this folder. With `by_name`, a wildcard does not count.
    pub fn leads_through(&self, folder: &Path, by_name: bool) -> bool {
        let mut ways = self.include.iter().flat_map(|glob| &glob.way);
        ways.any(|(way, is_named)| (*is_named || !by_name) && way.matched(folder, true).is_ignore())
    }

    fn including<'a>(&'a self, name: &'a Path, is_folder: bool) -> impl Iterator<Item = &'a Glob> {
        let is_hidden = name.file_name().is_some_and(|own| own.as_encoded_bytes().starts_with(b"."));
        fitting(&self.include, name, is_folder).filter(move |glob| glob.names_hidden || !is_hidden)
    }
}

fn fitting<'a>(globs: &'a [Glob], name: &'a Path, is_folder: bool) -> impl Iterator<Item = &'a Glob> {
    globs.iter().filter(move |glob| glob.matcher.matched(name, is_folder).is_ignore())
}

impl Glob {
    fn new(written: &str, any_case: bool) -> Result<Glob, ignore::Error> {
        let path = written.trim_end_matches('/');
        let last = path.rsplit('/').next().unwrap_or_default();
        let ends = path.match_indices('/').map(|(at, _)| at).filter(|&at| at > 0 && !path.starts_with("**"));
        let way = ends.map(|end| {
            let folder = path[..end].trim_start_matches('/');
            let is_named = !folder.rsplit('/').next().unwrap_or_default().contains(['*', '?']);
            matcher(&format!("/{folder}"), any_case).map(|way| (way, is_named))
        });
        let own = matcher(last, any_case)?;
        Ok(Glob {
            matcher: matcher(written, any_case)?,
            detail: path.chars().filter(|one| !"*?/".contains(*one)).count(),
            way: way.collect::<Result<_, _>>()?,
            names_hidden: last.starts_with('.'),
            is_broad: ORDINARY_TYPES
                .iter()
                .any(|kind| own.matched(format!("any file.{kind}"), false).is_ignore()),
        })
    }
}

fn matcher(glob: &str, any_case: bool) -> Result<Gitignore, ignore::Error> {
    // An ignore file would take these for a comment and an exception.
    let escape = if glob.starts_with(['#', '!']) { "\\" } else { "" };
    GitignoreBuilder::new("").case_insensitive(any_case)?.add_line(None, &format!("{escape}{glob}"))?.build()
}

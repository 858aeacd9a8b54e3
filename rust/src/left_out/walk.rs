//! Lists a folder as ripgrep does, with its `ignore` crate's rules, less what is [left out](super).
//! Unlike ripgrep, it also lists the hidden files that Git tracks.
//!
//! The crate's own walker does not say what it left out, which the sandbox needs to know, and it reads a
//! `.gitignore` outside a repository only if it may also read those of every folder above.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::credentials;
use super::folders::{self, RUN_MANIFEST, entries_of_run};
use super::git_index::TrackedHidden;
use super::globs::Globs;
use super::reason::Why;
use super::root::Root;

/// Paths are relative to the root, and in the order of `rg --sort path`.
#[derive(Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Walk {
    pub files: Vec<OsString>,
    pub folders: Vec<OsString>,
    /// Each with its reason, and whether it is a folder. Nothing below one is listed.
    pub left_out: Vec<(OsString, Why, bool)>,
    /// The folders among them that are left out for an entry of their own, which may go.
    pub marked_folders: Vec<OsString>,
    /// The files that an include names, which are read whatever they hold. No file's content is judged here.
    pub asked_for: Vec<OsString>,
    /// Folders that could not be listed, with the system's error number.
    pub failed: Vec<(OsString, i32)>,
    /// Where a new or changed file would change the rules, apart from the folders that were listed.
    pub outer_rules: Vec<OsString>,
    /// Some file is listed that would be without any include.
    pub has_usual_files: bool,
    /// The patterns from above that ignore all of the root were set aside.
    pub spared: bool,
}

/// The first kind of ignore file that has a verdict decides, and of one kind the nearest.
const KINDS: [&str; 3] = [".rgignore", ".ignore", ".gitignore"];
const REPOSITORIES: [&str; 2] = [".git", ".jj"];

/// Whether a change to an entry of this name can change what is listed beside it and below.
pub fn holds_rules(name: &OsStr) -> bool {
    is_about_ignoring(name) || folders::is_marker(name)
}

fn is_about_ignoring(name: &OsStr) -> bool {
    KINDS.iter().chain(&REPOSITORIES).any(|known| name == *known)
}

struct Level {
    /// One for each of `KINDS`, then the repository's excludes and the user's.
    rules: [Gitignore; 5],
    is_repository: bool,
    folder: PathBuf,
    /// The repository's index is read only once a hidden entry is met.
    tracked: OnceCell<TrackedHidden>,
}

#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// Its path is a real one.
    pub root: &'a Root,
    pub globs: &'a Globs,
    /// A folder that is left out too.
    pub skipped: &'a Path,
    /// As in ripgrep, a pattern of an ignore file can bring back a hidden file.
    pub as_ripgrep: bool,
    /// Is told of each folder before it is listed.
    pub entering: &'a dyn Fn(&Path),
}

impl Route<'_> {
    pub fn walk(self) -> Walk {
        if self.root.path.is_file() {
            return self.only_file();
        }
        let whole = [PathBuf::new()];
        let found = self.walk_below(&whole, false);
        // The user has asked for this folder, so a pattern from above that ignores all of it does not count.
        if found.has_usual_files { found } else { self.walk_below(&whole, true) }
    }

    /// A root that is a file has the empty name.
    fn only_file(self) -> Walk {
        let (mut found, name) = (Walk::default(), OsString::new);
        match self.root.why_not_this_file(self.globs) {
            Some(why) => found.left_out.push((name(), why, false)),
            None => found.files.push(name()),
        }
        found.asked_for.extend(self.globs.includes_credentials(self.root.file_name()).then(name));
        found
    }

    /// What a walk would find at and below `wanted`, which are in order, and none inside another.
    pub fn walk_below(self, wanted: &[PathBuf], spared: bool) -> Walk {
        let mut walker =
            Walker { route: self, levels: Vec::new(), found: Walk { spared, ..Walk::default() } };
        let spared = spared.then(|| self.root.path.join("any file"));
        for folder in self.root.path.ancestors().skip(1) {
            let mut paths = rule_files(folder);
            if !folder.ancestors().any(is_repository) {
                paths.truncate(2);
            }
            walker.levels.insert(0, level(folder, &paths, spared.as_deref()));
            paths.extend(REPOSITORIES.map(|name| folder.join(name)));
            walker.found.outer_rules.extend(paths.into_iter().map(PathBuf::into_os_string));
        }
        walker.visit(&self.root.path, Path::new(""), wanted, Within::default());
        walker.found
    }
}

struct Walker<'a> {
    route: Route<'a>,
    levels: Vec<Level>,
    found: Walk,
}

type FolderEntry<'a> = (OsString, fs::FileType, &'a [PathBuf]);

/// What holds for everything in a folder.
#[derive(Clone, Copy, Default)]
struct Within {
    /// The folder is left out, and is entered only for what an include names below it.
    left_out: Option<Why>,
    /// The user has brought it back, so it is searched though programs wrote it.
    is_included: bool,
    /// It would not have been entered without an include.
    is_unusual: bool,
    /// It is hidden, and is entered only for the files that Git tracks.
    only_tracked: bool,
}

/// A folder whose entries are being judged.
struct OpenFolder<'a> {
    path: &'a Path,
    /// Relative to the root, and the last part of that.
    name: &'a Path,
    own_name: &'a OsStr,
    within: Within,
    /// The entries that a run wrote, if the folder is a run's.
    of_run: Vec<String>,
    /// See [`Walker::rules_in_force`].
    rules: Vec<(usize, usize)>,
}

impl Walker<'_> {
    /// With nothing `wanted`, all is.
    fn visit(&mut self, folder: &Path, name: &Path, wanted: &[PathBuf], mut within: Within) {
        let is_whole = wanted.first().is_none_or(|first| first == name);
        let entries = match if is_whole { self.list(folder) } else { look_up(folder, name, wanted) } {
            Ok(entries) => entries,
            Err(error) => {
                return self.found.failed.push((name.into(), error.raw_os_error().unwrap_or(libc::EIO)));
            }
        };
        let has = |entry: &str| match is_whole {
            true => entries.binary_search_by(|(own, ..)| own.as_os_str().cmp(entry.as_ref())).is_ok(),
            false => folder.join(entry).symlink_metadata().is_ok(),
        };
        let of_run = has(RUN_MANIFEST).then(|| entries_of_run(&read(&folder.join(RUN_MANIFEST)))).flatten();
        let marked = if of_run.is_some() { Some(Why::Run) } else { folders::by_entries(has) };
        if let Some(why) = marked.filter(|_| !name.as_os_str().is_empty()) {
            within.is_unusual = true;
            if !within.is_included {
                within.left_out = Some(why);
                if !self.route.globs.leads_through(name, true) {
                    self.found.marked_folders.push(name.into());
                    return self.found.left_out.push((name.into(), why, true));
                }
            }
        }
        if is_whole {
            self.found.folders.push(name.into());
        }
        let depth = self.levels.len();
        if !is_whole || entries.iter().any(|(name, ..)| is_about_ignoring(name)) {
            self.add_rules_of(folder);
        }
        let open = OpenFolder {
            path: folder,
            name,
            own_name: name.file_name().unwrap_or_default(),
            within,
            of_run: of_run.unwrap_or_default(),
            rules: self.rules_in_force(),
        };
        for entry in entries {
            self.visit_entry(&open, entry);
        }
        self.levels.truncate(depth);
    }

    /// Lists an entry, leaves it out, or goes into it.
    fn visit_entry(&mut self, folder: &OpenFolder, (file_name, kind, wanted): FolderEntry) {
        let (globs, within, is_folder) = (self.route.globs, folder.within, kind.is_dir());
        let name = joined(folder.name, &file_name);
        let needs_path = is_folder || !folder.rules.is_empty();
        let path = if needs_path { joined(folder.path, &file_name) } else { "".into() };
        // That Git tracks some of a hidden folder must not open the rest of it to an include such as `*.md`.
        let is_included = globs.includes(&name, is_folder)
            && (!within.only_tracked || is_hidden(&file_name) || globs.leads_through(folder.name, false));
        let mut as_ripgrep = self.ignored_or_hidden(folder, &path, &file_name, is_folder);
        let is_tracked = as_ripgrep == Some(Why::Hidden) && self.is_tracked(folder, &file_name, is_folder);
        as_ripgrep.take_if(|_| is_tracked);
        let by_name = match is_folder {
            true => folders::by_name(folder.path, &file_name),
            false => credentials::by_name(folder.own_name, &file_name),
        };
        let is_unusual = within.is_unusual || as_ripgrep.or(by_name).is_some();
        let by_name = by_name.filter(|_| match is_folder {
            true => !(is_included || within.is_included),
            false => !globs.includes_credentials(&name),
        });
        let is_of_run = folder.of_run.iter().any(|written| file_name == **written);
        let own = if is_of_run {
            Some(Why::Run)
        } else if self.route.root.questions.contains(&name) {
            Some(Why::Questions)
        } else if is_folder && path == self.route.skipped {
            Some(Why::Cache)
        } else if globs.excludes(&name, is_folder) {
            Some(Why::Excluded)
        } else {
            as_ripgrep.filter(|_| !is_included).or(by_name)
        };
        let why = own.or(within.left_out.filter(|_| !is_included));
        let may_enter = |why| !is_of_run && why != Why::Cache && globs.leads_through(&name, own.is_some());
        self.found.has_usual_files |= kind.is_file() && !is_unusual;
        if is_folder && why.is_none_or(may_enter) {
            let only_tracked = is_tracked && !is_included;
            let is_included = is_included || within.is_included;
            self.visit(&path, &name, wanted, Within { left_out: why, is_included, is_unusual, only_tracked });
        } else if let Some(why) = why {
            self.found.left_out.push((name.into(), why, is_folder));
        } else if !kind.is_file() {
            let why = if kind.is_symlink() { Why::Link } else { Why::Special };
            self.found.left_out.push((name.into(), why, false));
        } else {
            if is_included && globs.includes_credentials(&name) {
                self.found.asked_for.push(name.clone().into());
            }
            self.found.files.push(name.into());
        }
    }

    /// Why ripgrep would pass over an entry, if it would.
    fn ignored_or_hidden(
        &self,
        folder: &OpenFolder,
        path: &Path,
        file_name: &OsStr,
        is_folder: bool,
    ) -> Option<Why> {
        let mut verdicts =
            folder.rules.iter().map(|&(at, of)| self.levels[at].rules[of].matched(path, is_folder));
        match verdicts.find(|verdict| !verdict.is_none()) {
            Some(Match::Ignore(_)) => Some(Why::Ignored),
            _ if folder.within.only_tracked => Some(Why::Hidden),
            Some(_) if self.route.as_ripgrep => None,
            _ => is_hidden(file_name).then_some(Why::Hidden),
        }
    }

    /// Whether the nearest repository tracks an entry that is hidden, or is in a hidden folder.
    fn is_tracked(&mut self, folder: &OpenFolder, file_name: &OsStr, is_folder: bool) -> bool {
        let is_repository_itself = REPOSITORIES.iter().any(|name| file_name.eq_ignore_ascii_case(name));
        let nearest = self.levels.iter().rfind(|level| level.is_repository);
        let Some(top) = nearest.filter(|_| !is_repository_itself) else { return false };
        let tracked = top.tracked.get_or_init(|| {
            let index = git_folder(&top.folder).join("index");
            self.found.outer_rules.push(index.clone().into());
            TrackedHidden::read(&index)
        });
        folder.path.strip_prefix(&top.folder).is_ok_and(|way| tracked.has(&joined(way, file_name), is_folder))
    }

    /// Puts a folder's ignore files in force, and notes those whose changes it would not hear of.
    fn add_rules_of(&mut self, folder: &Path) {
        let paths = rule_files(folder);
        self.levels.push(level(folder, &paths, None));
        let is_outer = |(kind, path): &(usize, PathBuf)| *kind >= KINDS.len() || has_another_name(path);
        let outer = paths.into_iter().enumerate().filter(is_outer);
        self.found.outer_rules.extend(outer.map(|(_, path)| path.into()));
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry<'static>>> {
        (self.route.entering)(folder);
        let read = |entry: io::Result<fs::DirEntry>| {
            entry.and_then(|e| Ok((e.file_name(), e.file_type()?, &[][..])))
        };
        let mut entries = fs::read_dir(folder)?.map(read).collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    /// The level and kind of each that has a pattern, in the order in which they decide.
    fn rules_in_force(&self) -> Vec<(usize, usize)> {
        // Git's rules end at the top of the nearest repository.
        let top = self.levels.iter().rposition(|level| level.is_repository).unwrap_or(0);
        (0..5)
            .flat_map(|kind| {
                (if kind < 2 { 0 } else { top }..self.levels.len()).rev().map(move |at| (at, kind))
            })
            .filter(|&(at, kind)| !self.levels[at].rules[kind].is_empty())
            .collect()
    }
}

/// The entries of a folder that lead to `wanted`, each with its share of them.
fn look_up<'a>(folder: &Path, name: &Path, wanted: &'a [PathBuf]) -> io::Result<Vec<FolderEntry<'a>>> {
    let depth = name.iter().count();
    let next = |path: &'a PathBuf| path.iter().nth(depth).expect("it is below the folder");
    let mut entries = Vec::new();
    for group in wanted.chunk_by(|a, b| a.iter().nth(depth) == b.iter().nth(depth)) {
        match fs::symlink_metadata(folder.join(next(&group[0]))) {
            Ok(found) => entries.push((next(&group[0]).into(), found.file_type(), group)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

/// `Path::join`, which would allocate twice.
fn joined(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.extend([folder.as_os_str(), name]);
    path
}

/// A write through that name is not reported to this one's folder.
fn has_another_name(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|meta| meta.is_symlink() || meta.is_file() && meta.nlink() > 1)
}

fn is_hidden(file_name: &OsStr) -> bool {
    file_name.as_encoded_bytes().starts_with(b".")
}

fn is_repository(folder: &Path) -> bool {
    REPOSITORIES.iter().any(|name| folder.join(name).exists())
}

fn git_folder(repository: &Path) -> PathBuf {
    let git = repository.join(".git");
    // In a worktree or a submodule it is a file that names the real one.
    read(&git).strip_prefix("gitdir:").map_or(git, |named| repository.join(named.trim()))
}

fn rule_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = KINDS.iter().map(|kind| folder.join(kind)).collect();
    if is_repository(folder) {
        let git = git_folder(folder);
        paths.push(git.join(read(&git.join("commondir")).trim()).join("info/exclude"));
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
    Level { rules, is_repository: paths.len() > KINDS.len(), folder: folder.into(), tracked: OnceCell::new() }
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

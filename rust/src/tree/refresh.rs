//! Keeps a tree's list of files up to date, by looking at all of it or only where it has changed.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::Branch;
use super::{Files, Pack, Root};
use crate::corpus::{Stamp, stamp_of};
use crate::pool;
use crate::walk::{Route, Walk, holds_rules};

/// Fewer files than this are not worth a thread.
const FILES_A_THREAD: usize = 512;

/// Is told of each folder before it is listed, and of each file that has another name somewhere,
/// since a write through that name is not reported to this one's folder.
pub type Watcher<'a> = Option<&'a dyn Fn(&Path)>;

/// What was noticed on the way. See [`Walk`].
#[derive(Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Notes {
    pub outer_rules: Vec<OsString>,
    pub unheeded: Vec<OsString>,
    /// Roots that could not be listed, with the system's error number.
    pub failed: Vec<(PathBuf, i32)>,
}

pub struct Tree {
    pub files: Arc<Files>,
    skipped: PathBuf,
    /// [`Walk::spared`] for each root.
    spared: Vec<bool>,
}

impl Tree {
    /// It is empty until it is refreshed. A root that another one lists is known under that one's name.
    pub fn new(roots: &[Root], skipped: PathBuf) -> Tree {
        let lists = |outer: &Root, inner: &Root| {
            inner.path.strip_prefix(&outer.path).is_ok_and(|rest| {
                let route =
                    Route { root: &outer.path, skipped: &skipped, as_ripgrep: true, entering: &|_| {} };
                outer.path != inner.path && !route.walk_below(&[rest.into()], false).files.is_empty()
            })
        };
        let kept = roots.iter().filter(|inner| !roots.iter().any(|outer| lists(outer, inner)));
        let files = Files::of(kept.cloned().collect());
        Tree { spared: vec![false; files.roots.len()], files: Arc::new(files), skipped }
    }

    pub fn adopt(&mut self, pack: Pack) {
        self.files = Arc::new(self.files.over(pack));
    }

    /// Looks again at the paths that have `changed`, or at everything.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>, watcher: Watcher) -> Notes {
        let mut notes = Notes::default();
        for (index, root) in self.files.roots.clone().iter().enumerate() {
            let mut wanted = changed.map_or(vec![PathBuf::new()], |changed| outermost(&root.path, changed));
            if wanted.is_empty() {
                continue;
            }
            if let Some(meta) = fs::metadata(&root.path).ok().filter(|meta| meta.is_file()) {
                let files = &[(root.name.clone(), stamp_of(&meta))];
                Arc::make_mut(&mut self.files).replace(&root.name, Branch { files, ..Branch::default() });
                continue;
            }
            let skipped = self.skipped.clone();
            let entering = watcher.unwrap_or(&|_| {});
            let route = Route { root: &root.path, skipped: &skipped, as_ripgrep: true, entering };
            let walk = self.walk_part(index, route, &wanted).unwrap_or_else(|| {
                wanted = vec![PathBuf::new()];
                route.walk()
            });
            self.spared[index] = walk.spared;
            self.take(root, &wanted, walk, watcher, &mut notes);
        }
        notes
    }

    /// `None` if the whole root must be walked, because whether it is spared may have changed.
    fn walk_part(&self, index: usize, route: Route, wanted: &[PathBuf]) -> Option<Walk> {
        let root = &self.files.roots[index].name;
        if wanted[0].as_os_str().is_empty() {
            return None;
        }
        let walk = route.walk_below(wanted, false);
        let is_outside = |name: &Path| {
            let name = name.strip_prefix(root).expect("it is below the root");
            part_of(wanted, name).is_none()
        };
        let has_files = !walk.files.is_empty();
        let walk = match self.spared[index] {
            true if !has_files => route.walk_below(wanted, true),
            false if has_files || self.files.below(root).any(|(name, _)| is_outside(name)) => walk,
            _ => return None,
        };
        // A folder on the way has become unreadable, so more has changed than was asked about.
        walk.failed.iter().all(|(name, _)| part_of(wanted, name.as_ref()).is_some()).then_some(walk)
    }

    fn take(&mut self, root: &Root, wanted: &[PathBuf], walk: Walk, watcher: Watcher, notes: &mut Notes) {
        let named = |name: OsString| match (root.name.as_os_str().is_empty(), name.is_empty()) {
            (true, _) => PathBuf::from(name),
            (false, true) => root.name.clone(),
            (false, false) => root.name.join(name),
        };
        notes.outer_rules.extend(walk.outer_rules);
        notes.unheeded.extend(walk.unheeded.into_iter().map(|name| named(name).into()));
        let failed = walk.failed.iter().filter(|(name, _)| name.is_empty());
        notes.failed.extend(failed.map(|&(_, number)| (root.path.clone(), number)));

        let stamps = stamps_of(&root.path, &walk.files, watcher);
        let mut withheld = [walk.excluded, walk.special].concat();
        withheld.extend(walk.failed.into_iter().map(|(name, _)| name));
        let mut files = Vec::with_capacity(stamps.len());
        for (name, stamp) in walk.files.into_iter().zip(stamps) {
            match stamp {
                Some(stamp) => files.push((named(name), stamp)),
                None => withheld.push(name),
            }
        }
        let folders: Vec<_> = walk.folders.into_iter().map(named).collect();
        let mut withheld: Vec<_> = withheld.into_iter().map(named).collect();
        withheld.sort();
        for name in wanted.iter().map(|name| named(name.into())) {
            let now = Branch {
                files: slice_below(&files, &name, |(name, _)| name),
                folders: slice_below(&folders, &name, |name| name),
                withheld: slice_below(&withheld, &name, |name| name),
            };
            Arc::make_mut(&mut self.files).replace(&name, now);
        }
    }
}

/// What must be looked at below `root`, in order, and none inside another.
fn outermost(root: &Path, changed: &[PathBuf]) -> Vec<PathBuf> {
    let affected = |name: &Path| match name.file_name().filter(|&name| holds_rules(name)) {
        Some(_) => name.parent().unwrap_or(name).to_path_buf(),
        None => name.to_path_buf(),
    };
    let mut names: Vec<_> =
        changed.iter().filter_map(|path| path.strip_prefix(root).ok()).map(affected).collect();
    names.sort();
    names.dedup_by(|name, outer| name.starts_with(outer));
    names
}

/// The one of `wanted` that is or holds `name`.
fn part_of<'a>(wanted: &'a [PathBuf], name: &Path) -> Option<&'a PathBuf> {
    wanted[..wanted.partition_point(|each| each.as_path() <= name)]
        .last()
        .filter(|each| name.starts_with(each))
}

fn slice_below<'a, T>(sorted: &'a [T], name: &Path, name_of: fn(&T) -> &PathBuf) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|each| name_of(each).as_path() < name)..];
    &rest[..rest.partition_point(|each| name_of(each).starts_with(name))]
}

/// `None` for what is no longer a file.
fn stamps_of(root: &Path, names: &[OsString], watcher: Watcher) -> Vec<Option<Stamp>> {
    let look = |name: &OsString| {
        let meta = fs::symlink_metadata(root.join(name)).ok().filter(|meta| meta.is_file())?;
        Some((stamp_of(&meta), meta.nlink()))
    };
    let share = names.len().div_ceil(pool::threads()).max(FILES_A_THREAD);
    let found: Vec<_> = std::thread::scope(|scope| {
        let (own, others) = names.split_at(share.min(names.len()));
        let spawn = |part| scope.spawn(move || <[_]>::iter(part).map(look).collect::<Vec<_>>());
        let threads: Vec<_> = others.chunks(share).map(spawn).collect();
        let theirs = threads.into_iter().flat_map(|thread| thread.join().expect("looking does not panic"));
        own.iter().map(look).chain(theirs).collect()
    });
    let watched = |(name, found): (&OsString, Option<(Stamp, u64)>)| match (watcher, found?) {
        (Some(watch), (_, 2..)) => {
            watch(&root.join(name));
            look(name).map(|(stamp, _)| stamp)
        }
        (_, (stamp, _)) => Some(stamp),
    };
    names.iter().zip(found).map(watched).collect()
}

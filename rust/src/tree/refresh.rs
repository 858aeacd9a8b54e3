//! Keeps a tree's list of files up to date, by looking at all of it or only where it has changed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::files::{Files, Subtree};
use super::pack::Pack;
use crate::left_out::{Globs, Root, Route, Walk, Why, credentials, holds_rules};
use crate::os::{LastFolder, Stamp, has_settled, on_all_cores, on_all_cores_with, stamp_of};

/// Is told of each folder before it is listed, and of each file that has another name somewhere,
/// since a write through that name is not reported to this one's folder.
pub type Watcher<'a> = Option<&'a dyn Fn(&Path)>;

/// What was noticed on the way. See [`Walk`].
#[derive(Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct RefreshNotes {
    pub outer_rules: Vec<OsString>,
    /// How many files were read to see whether they hold credentials.
    pub judged: usize,
    /// Roots that could not be listed, with the system's error number.
    pub failed: Vec<(PathBuf, i32)>,
    /// Nothing has changed but at and below these names.
    pub looked_at: Vec<OsString>,
    /// The files that are to be read whatever they hold.
    pub asked_for: Vec<OsString>,
}

pub struct Tree {
    pub files: Arc<Files>,
    skipped: PathBuf,
    /// The stamps of files in which an earlier process found no credentials, in order.
    pub judged_earlier: Vec<Stamp>,
    /// Those of each root.
    globs: Arc<[Globs]>,
    /// [`Walk::spared`] for each root.
    spared: Vec<bool>,
}

impl Tree {
    /// It is empty until it is refreshed. A root that another one lists is known under that one's name.
    ///
    /// With `texts` it is a tree of documents, whose reader looks for credentials in its stead.
    pub fn new(roots: &[Root], skipped: PathBuf, texts: Option<PathBuf>) -> Result<Tree, ignore::Error> {
        let globs_of = |root: &Root| Globs::new(&root.exclude, &root.include);
        let globs = roots.iter().map(globs_of).collect::<Result<Vec<_>, _>>()?;
        let as_ripgrep = texts.is_none();
        let lists = |(outer, globs): (&Root, &Globs), inner: &Root| {
            inner.path.strip_prefix(&outer.path).is_ok_and(|rest| {
                let route = Route { root: outer, globs, skipped: &skipped, as_ripgrep, entering: &|_| {} };
                outer.path != inner.path && !route.walk_below(&[rest.into()], false).files.is_empty()
            })
        };
        let is_listed = |inner: &Root| roots.iter().zip(&globs).any(|outer| lists(outer, inner));
        let listed: Vec<bool> = roots.iter().map(is_listed).collect();
        let kept = roots.iter().cloned().zip(globs).zip(listed).filter(|(_, is_listed)| !is_listed);
        let (roots, globs): (Vec<Root>, Vec<Globs>) = kept.map(|(root_and_globs, _)| root_and_globs).unzip();
        let mut files = Files::of(roots);
        files.texts = texts;
        Ok(Tree {
            spared: vec![false; files.roots.len()],
            files: Arc::new(files),
            judged_earlier: Vec::new(),
            globs: globs.into(),
            skipped,
        })
    }

    /// For a later process's `judged_earlier`. `since` is when the last look began.
    pub fn judged(&self, since: SystemTime) -> Vec<Stamp> {
        let stamps = self.files.below(Path::new("")).map(|(_, stamp)| *stamp);
        let mut settled: Vec<_> = stamps.filter(|stamp| has_settled(stamp, since)).collect();
        settled.sort_unstable();
        settled
    }

    pub fn adopt(&mut self, pack: Pack) {
        self.files = Arc::new(self.files.over(pack));
    }

    /// Looks again at the paths that have `changed`, or at everything.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>, watcher: Watcher) -> RefreshNotes {
        let mut notes = RefreshNotes::default();
        for (index, root) in self.files.roots.clone().iter().enumerate() {
            let mut wanted = changed.map_or(vec![PathBuf::new()], |changed| outermost(&root.path, changed));
            if wanted.is_empty() {
                continue;
            }
            let (skipped, globs) = (self.skipped.clone(), self.globs.clone());
            let entering = watcher.unwrap_or(&|_| {});
            let as_ripgrep = self.files.texts.is_none();
            let route = Route { root, globs: &globs[index], skipped: &skipped, as_ripgrep, entering };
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
        let has_files = walk.has_usual_files;
        // The tree does not know which of its files an include brought back.
        let has_others =
            || route.root.include.is_empty() && self.files.below(root).any(|(name, _)| is_outside(name));
        let walk = match self.spared[index] {
            true if !has_files => route.walk_below(wanted, true),
            false if has_files || has_others() => walk,
            _ => return None,
        };
        // A folder on the way has become unreadable, so more has changed than was asked about.
        walk.failed.iter().all(|(name, _)| part_of(wanted, name.as_ref()).is_some()).then_some(walk)
    }

    fn take(
        &mut self,
        root: &Root,
        wanted: &[PathBuf],
        walk: Walk,
        watcher: Watcher,
        notes: &mut RefreshNotes,
    ) {
        let named = |name: OsString| {
            if root.name.as_os_str().is_empty() { name.into() } else { below(&root.name, name) }
        };
        notes.outer_rules.extend(walk.outer_rules);
        let failed = walk.failed.iter().filter(|(name, _)| name.is_empty());
        notes.failed.extend(failed.map(|&(_, number)| (root.path.clone(), number)));

        let stamps = stamps_of(&root.path, &walk.files, watcher);
        let tops: Vec<_> = wanted.iter().map(|name| named(name.into())).collect();
        notes.looked_at.extend(tops.iter().map(OsString::from));
        notes.asked_for.extend(walk.asked_for.iter().map(|name| named(name.clone()).into()));
        let secrets = match self.files.texts {
            Some(_) => vec![None; stamps.len()],
            None => self.judge(root, &tops, &walk.files, &stamps, &walk.asked_for),
        };
        notes.judged += secrets.iter().flatten().count();

        let mut withheld: Vec<_> =
            walk.left_out.into_iter().map(|(name, why, is_folder)| (named(name), (why, is_folder))).collect();
        withheld.extend(walk.failed.into_iter().map(|(name, _)| (named(name), (Why::Unlistable, true))));
        let mut files = Vec::with_capacity(stamps.len());
        for ((name, stamp), secret) in
            walk.files.into_iter().zip(stamps).zip(secrets.into_iter().map(Option::flatten))
        {
            match (secret, stamp) {
                (None, Some(stamp)) => files.push((named(name), stamp)),
                _ => withheld.push((named(name), (secret.unwrap_or(Why::Special), false))),
            }
        }
        let folders: Vec<_> = walk.folders.into_iter().map(named).collect();
        withheld.sort_by(|one, other| one.0.cmp(&other.0));
        for name in tops {
            let now = Subtree {
                files: slice_below(&files, &name, |(name, _)| name),
                folders: slice_below(&folders, &name, |name| name),
                withheld: slice_below(&withheld, &name, |(name, _)| name),
            };
            Arc::make_mut(&mut self.files).replace(&name, now);
        }
    }

    /// The verdict on each file that had none yet, which says what credentials it holds.
    fn judge(
        &self,
        root: &Root,
        tops: &[PathBuf],
        names: &[OsString],
        stamps: &[Option<Stamp>],
        asked_for: &[OsString],
    ) -> Vec<Option<Option<Why>>> {
        let mut judged: Vec<Stamp> = tops.iter().flat_map(|top| self.files.judged_below(top)).collect();
        judged.sort_unstable();
        let is_judged = |stamp: &Stamp| {
            [&judged, &self.judged_earlier].iter().any(|all| all.binary_search(stamp).is_ok())
        };
        let asked_for: HashSet<_> = asked_for.iter().collect();
        let listed: Vec<_> = names.iter().zip(stamps).collect();
        on_all_cores(&listed, |&(name, stamp)| {
            let new = stamp.filter(|stamp| !is_judged(stamp) && !asked_for.contains(name));
            new.map(|[size, ..]| credentials::in_file(&below(&root.path, name), size))
        })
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

/// The empty name stands for `top` itself.
fn below(top: &Path, name: impl AsRef<Path>) -> PathBuf {
    if name.as_ref().as_os_str().is_empty() { top.into() } else { top.join(name) }
}

/// `None` for what is no longer a file.
fn stamps_of(root: &Path, names: &[OsString], watcher: Watcher) -> Vec<Option<Stamp>> {
    let look = |folder: &mut LastFolder, name: &OsString| {
        if !name.is_empty() {
            return folder.look_at(root, name);
        }
        // Only a link that the user named is followed.
        fs::metadata(root).ok().filter(|meta| meta.is_file()).map(|meta| (stamp_of(&meta), meta.nlink()))
    };
    let watched = |(name, found): (&OsString, Option<(Stamp, u64)>)| match (watcher, found?) {
        (Some(watch), (_, 2..)) => {
            watch(&below(root, name));
            look(&mut LastFolder::default(), name).map(|(stamp, _)| stamp)
        }
        (_, (stamp, _)) => Some(stamp),
    };
    names.iter().zip(on_all_cores_with(names, look)).map(watched).collect()
}

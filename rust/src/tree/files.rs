//! What a tree holds at one moment: a pack, and how the tree differs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io;
use std::ops::{Bound, Range};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::UNREADABLE;
use super::pack::Pack;
use crate::HandOver;
use crate::corpus::Corpus;
use crate::left_out::{Root, Why};
use crate::os::{Stamp, stamp_of};

/// Opening a file takes about as long as searching this many bytes.
const COST_OF_OPENING: u64 = 32 << 10;

/// Why a name must not be read, and whether it is a folder's.
pub type Withheld = (Why, bool);

/// Paths compare by their parts, which is the order of `rg --sort path`.
#[derive(Clone, Default)]
pub struct Files {
    pub(super) roots: Vec<Root>,
    /// For documents, the folder that has the text of each under its name. It is searched in their place.
    pub(super) texts: Option<PathBuf>,
    pub(super) pack: Arc<Pack>,
    /// The pack's files that have since been changed or removed.
    pub(super) gone: BTreeSet<usize>,
    /// The files that the pack does not have as they are now.
    loose: BTreeMap<PathBuf, Stamp>,
    folders: BTreeSet<PathBuf>,
    /// What is on the disk and must not be read.
    pub withheld: BTreeMap<PathBuf, Withheld>,
    /// It changes whenever any name comes or goes.
    pub layout: u64,
    /// It changes whenever something comes that must not be read.
    pub withholdings: u64,
}

/// Files that follow one another.
pub(super) enum FileRun<'a> {
    Packed(Range<usize>),
    Loose(&'a Path, &'a Stamp),
}

/// What is now at and below some name. Each part is in order.
pub(super) struct Subtree<'a> {
    pub files: &'a [(PathBuf, Stamp)],
    pub folders: &'a [PathBuf],
    pub withheld: &'a [(PathBuf, Withheld)],
}

fn from(name: &Path) -> (Bound<&Path>, Bound<&Path>) {
    (Bound::Included(name), Bound::Unbounded)
}

fn below<'a>(set: &'a BTreeSet<PathBuf>, name: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
    set.range::<Path, _>(from(name)).take_while(move |each| each.starts_with(name))
}

fn entries_below<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    name: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range::<Path, _>(from(name)).take_while(move |(each, _)| each.starts_with(name))
}

impl Files {
    pub(super) fn of(roots: Vec<Root>) -> Files {
        let above = roots.iter().flat_map(|root| root.name.ancestors().skip(1));
        Files { folders: above.map(PathBuf::from).collect(), roots, ..Files::default() }
    }

    /// The file of this name, or the files below this folder.
    pub(super) fn runs<'a>(&'a self, name: &'a Path) -> Vec<FileRun<'a>> {
        let (Range { start: mut next, end }, mut runs) = (self.pack.below(name), Vec::new());
        let mut packed_until = |end: usize, runs: &mut Vec<FileRun>| {
            for gone in self.gone.range(next.min(end)..end).copied().chain([end]) {
                runs.extend((next < gone).then_some(FileRun::Packed(next..gone)));
                next = gone + 1;
            }
            next = end;
        };
        for (loose, stamp) in entries_below(&self.loose, name) {
            packed_until(self.pack.count_while(|each| each < loose), &mut runs);
            runs.push(FileRun::Loose(loose, stamp));
        }
        packed_until(end, &mut runs);
        runs
    }

    /// The same, one by one.
    pub fn below<'a>(&'a self, name: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Stamp)> {
        self.runs(name).into_iter().flat_map(|run| {
            let (packed, loose) = match run {
                FileRun::Packed(range) => (range, None),
                FileRun::Loose(name, stamp) => (0..0, Some((name, stamp))),
            };
            packed.map(|index| (self.pack.name(index), &self.pack.records[index].stamp)).chain(loose)
        })
    }

    /// The stamps of the files at and below a name that were found to hold no credentials.
    pub(super) fn judged_below<'a>(&'a self, name: &'a Path) -> impl Iterator<Item = Stamp> {
        let packed = self.pack.records[self.pack.below(name)].iter().map(|record| record.stamp);
        packed.chain(entries_below(&self.loose, name).map(|(_, stamp)| *stamp))
    }

    pub(super) fn has(&self, name: &Path) -> bool {
        self.below(name).next().is_some_and(|(found, _)| found == name)
    }

    /// The same less some files, and less the folders that then have none. Only for documents.
    ///
    /// Real programs are kept from them only if `are_on_disk`, since that costs a link for every other file.
    pub fn without<'a>(&self, names: impl IntoIterator<Item = &'a Path>, are_on_disk: bool) -> Files {
        let mut files = Files { withheld: BTreeMap::new(), ..self.clone() };
        for name in names {
            if files.loose.remove(name).is_none() {
                files.gone.extend(self.pack.below(name).take(1).filter(|&at| self.pack.name(at) == name));
            }
            if are_on_disk {
                files.withheld.insert(name.into(), (Why::Excluded, false));
            }
        }
        let has_files = |folder: &&PathBuf| {
            folder.as_os_str().is_empty()
                || entries_below(&files.loose, folder).next().is_some()
                || files.pack.below(folder).any(|index| !files.gone.contains(&index))
        };
        files.folders = self.folders.iter().filter(has_files).cloned().collect();
        files
    }

    pub fn count(&self) -> usize {
        self.pack.records.len() - self.gone.len() + self.loose.len()
    }

    pub fn is_folder(&self, name: &Path) -> bool {
        self.folders.contains(name)
    }

    /// The names of the files and of the folders that are directly in a folder.
    pub fn entries<'a>(&'a self, folder: &'a Path) -> [Vec<&'a Path>; 2] {
        let is_entry = |name: &&Path| name.parent() == Some(folder);
        [
            self.below(folder).map(|(name, _)| name).filter(is_entry).collect(),
            below(&self.folders, folder).map(PathBuf::as_path).filter(is_entry).collect(),
        ]
    }

    /// Where a name is on the disk. A folder that only leads to several roots is nowhere.
    pub fn path_of(&self, name: &Path) -> Option<PathBuf> {
        self.roots.iter().find_map(|root| {
            let rest = name.strip_prefix(&root.name).ok()?;
            Some(if rest.as_os_str().is_empty() { root.path.clone() } else { root.path.join(rest) })
        })
    }

    /// Where what is searched of it is, for a file that is listed or a folder of which everything is.
    pub fn path_if_whole(&self, name: &Path) -> Option<PathBuf> {
        let is_listed = self.is_folder(name) || !self.runs(name).is_empty();
        let path = self.texts.as_ref().map_or_else(|| self.path_of(name), |texts| Some(texts.join(name)));
        path.filter(|_| is_listed && entries_below(&self.withheld, name).next().is_none())
    }

    /// One file, as a corpus of its own.
    pub fn map(&self, name: &Path) -> Result<Corpus, HandOver> {
        let (_, listed) = self.below(name).next().filter(|&(found, _)| found == name).ok_or(UNREADABLE)?;
        self.open(name, listed).and_then(|(file, _)| Corpus::new(&file)).map_err(|_| UNREADABLE)
    }

    /// It fails unless this is the file that was `listed`, so a link that has taken its place leads nowhere.
    pub(super) fn open(&self, name: &Path, listed: &Stamp) -> io::Result<(File, Stamp)> {
        if let Some(texts) = &self.texts {
            let file = File::open(texts.join(name))?;
            return file.metadata().map(|meta| (file, stamp_of(&meta)));
        }
        let path = self.path_of(name).ok_or(io::ErrorKind::NotFound)?;
        let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        let meta = file.metadata()?;
        let is_listed = meta.is_file() && meta.ino() == listed[1];
        is_listed.then(|| (file, stamp_of(&meta))).ok_or_else(|| io::Error::other("the file was replaced"))
    }

    /// What a new pack would save each search of the whole tree, in bytes of scanning.
    pub fn arrears(&self) -> u64 {
        self.loose.values().map(cost).sum::<u64>() + self.gone.len() as u64 * COST_OF_OPENING / 256
    }

    /// What it takes to read every file, in the same measure.
    pub fn cost(&self) -> u64 {
        self.below(Path::new("")).map(|(_, stamp)| cost(stamp)).sum()
    }

    pub(super) fn replace(&mut self, name: &Path, now: Subtree) {
        let names = now.files.iter().map(|(name, _)| name.as_os_str());
        let mut is_same = self.below(name).map(|(name, _)| name.as_os_str()).eq(names);
        self.withholdings += now.withheld.iter().any(|(name, _)| !self.withheld.contains_key(name)) as u64;
        if !below(&self.folders, name).eq(now.folders) {
            is_same = false;
            for folder in below(&self.folders, name).cloned().collect::<Vec<_>>() {
                self.folders.remove(&folder);
            }
            self.folders.extend(now.folders.iter().cloned());
        }
        if !entries_below(&self.withheld, name).eq(now.withheld.iter().map(|(name, why)| (name, why))) {
            is_same = false;
            remove_below(&mut self.withheld, name);
            self.withheld.extend(now.withheld.iter().cloned());
        }
        self.layout += !is_same as u64;
        self.replace_files(name, now.files.iter().map(|(name, stamp)| (name.as_path(), stamp)));
    }

    /// The same files, as they differ from another pack.
    pub(super) fn over(&self, pack: Pack) -> Files {
        let mut files = Files { pack: Arc::new(pack), gone: BTreeSet::new(), ..self.clone() };
        files.replace_files(Path::new(""), self.below(Path::new("")));
        files
    }

    fn replace_files<'a>(&mut self, name: &Path, now: impl Iterator<Item = (&'a Path, &'a Stamp)>) {
        remove_below(&mut self.loose, name);
        let (pack, range, mut gone) = (&self.pack, self.pack.below(name), Vec::new());
        let mut packed = range.clone().peekable();
        for (name, stamp) in now {
            let is_named = |index: usize| pack.name(index).as_os_str() == name.as_os_str();
            while let Some(index) = packed.next_if(|&index| !is_named(index) && pack.name(index) < name) {
                gone.push(index);
            }
            if packed.next_if(|&index| is_named(index) && pack.records[index].stamp == *stamp).is_none() {
                self.loose.insert(name.into(), *stamp);
            }
        }
        let was_gone: Vec<_> = self.gone.range(range).copied().collect();
        // Building a set in one go is many times as fast as changing it for each file.
        if was_gone.len() == self.gone.len() {
            self.gone = gone.into_iter().chain(packed).collect();
        } else {
            was_gone.iter().for_each(|index| _ = self.gone.remove(index));
            self.gone.extend(gone.into_iter().chain(packed));
        }
    }
}

fn remove_below<T>(map: &mut BTreeMap<PathBuf, T>, name: &Path) {
    for each in entries_below(map, name).map(|(each, _)| each.clone()).collect::<Vec<_>>() {
        map.remove(&each);
    }
}

fn cost(&[size, ..]: &Stamp) -> u64 {
    COST_OF_OPENING + size
}

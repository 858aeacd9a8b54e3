//! A folder's own files, as Python holds them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use pyo3::prelude::*;

use super::corpus::Mapping;
use super::left_out::bad_glob;
use super::os::duplicate;
use super::search::Search;
use super::sketch::{Sketch, with_progress};
use super::stage::{Stage, stages_of};
use crate::left_out::{Root, Why};
use crate::os::Stamp;
use crate::pipeline;
use crate::scan::Job;
use crate::tree::{self, FileFilter, GlobList, Pack, RefreshNotes, Seen, SizeAndTimes, TreeSearch};

#[pyclass(frozen)]
pub struct Tree(Mutex<tree::Tree>);

#[pymethods]
impl Tree {
    #[new]
    fn new(roots: Vec<Root>, skipped: PathBuf, texts: Option<PathBuf>) -> PyResult<Tree> {
        Ok(Tree(Mutex::new(tree::Tree::new(&roots, skipped, texts).map_err(bad_glob)?)))
    }

    fn refresh(
        &self,
        py: Python,
        changed: Option<Vec<PathBuf>>,
        watch: Option<Py<PyAny>>,
    ) -> PyResult<RefreshNotes> {
        py.detach(|| {
            let failure = Mutex::new(Ok(()));
            let tell = |watch: &Py<PyAny>, path: &Path| {
                if let Err(error) = Python::attach(|py| watch.call1(py, (path.as_os_str(),)).map(drop)) {
                    *failure.lock().unwrap() = Err(error);
                }
            };
            let watcher = watch.as_ref().map(|watch| move |path: &Path| tell(watch, path));
            let notes =
                self.0.lock().unwrap().refresh(changed.as_deref(), watcher.as_ref().map(|each| each as _));
            failure.into_inner().unwrap().map(|()| notes)
        })
    }

    fn adopt(&self, py: Python, list: RawFd, text: &Mapping, sketch: &Sketch) -> PyResult<()> {
        let (list, sketch) = (duplicate(list)?, sketch.0.clone());
        py.detach(|| {
            let pack = Pack::open(&list, text.0.clone(), sketch)?;
            self.0.lock().unwrap().adopt(pack);
            Ok(())
        })
    }

    fn judged(&self, since: f64) -> Vec<u8> {
        let since = SystemTime::UNIX_EPOCH + Duration::from_secs_f64(since);
        bytemuck::cast_slice(&self.0.lock().unwrap().judged(since)).to_vec()
    }

    fn take_as_judged(&self, judged: &[u8]) {
        let stamps = judged.chunks_exact(size_of::<Stamp>()).map(bytemuck::pod_read_unaligned);
        self.0.lock().unwrap().judged_earlier = stamps.collect();
    }

    fn drop_pack(&self, py: Python) {
        py.detach(|| self.0.lock().unwrap().adopt(Pack::default()));
    }

    /// Another thread's refresh may hold the lock while it calls Python.
    fn files(&self, py: Python) -> Files {
        py.detach(|| Files(self.0.lock().unwrap().files.clone()))
    }
}

/// The fields of `grepseek.search.tree.plan.Among`.
#[derive(FromPyObject)]
pub struct Among {
    paths: Vec<(PathBuf, PathBuf)>,
    working_folder: PathBuf,
    file_globs: GlobList,
    folder_globs: GlobList,
    types: Vec<(String, bool)>,
    max_depth: Option<usize>,
    skips_binary: bool,
    remarks_on_binary: bool,
    lists: bool,
}

#[pyclass(frozen)]
pub struct Files(Arc<tree::Files>);

/// A file's name, path, mark and stamp.
type Unmarked = (OsString, OsString, i64, SizeAndTimes);

fn strings<'a>(names: impl IntoIterator<Item = &'a Path>) -> Vec<OsString> {
    names.into_iter().map(OsString::from).collect()
}

#[pymethods]
impl Files {
    fn layout(&self) -> u64 {
        self.0.layout
    }

    fn withholdings(&self) -> u64 {
        self.0.withholdings
    }

    fn count(&self) -> usize {
        self.0.count()
    }

    fn arrears(&self) -> u64 {
        self.0.arrears()
    }

    fn cost(&self) -> u64 {
        self.0.cost()
    }

    fn left_out(&self) -> Vec<(OsString, Why, bool)> {
        self.0.withheld.iter().map(|(name, &(why, is_folder))| (name.into(), why, is_folder)).collect()
    }

    fn stale_text(&self) -> Option<Scrub> {
        tree::Scrub::of_what_is_not_in(&self.0).map(Scrub)
    }

    fn sum_of_marks(&self) -> i64 {
        self.0.marked(Path::new("")).fold(0, |sum, (_, mark, _)| sum ^ mark)
    }

    fn compare(&self, name: PathBuf, mut marks: HashSet<i64>) -> (Vec<Unmarked>, HashSet<i64>) {
        let others = self.0.marked(&name).filter(|(_, mark, _)| !marks.remove(mark));
        let with_path = |(name, mark, stamp): (&Path, _, _)| {
            Some((name.into(), self.0.path_of(name)?.into(), mark, stamp))
        };
        (others.filter_map(with_path).collect(), marks)
    }

    fn without(&self, names: Vec<PathBuf>) -> Files {
        Files(Arc::new(self.0.without(names.iter().map(PathBuf::as_path), false)))
    }

    fn only(&self, names: HashSet<OsString>) -> Files {
        let all = self.0.below(Path::new("")).map(|(name, _)| name);
        Files(Arc::new(self.0.without(all.filter(|name| !names.contains(name.as_os_str())), true)))
    }

    fn is_folder(&self, name: PathBuf) -> bool {
        self.0.is_folder(&name)
    }

    fn below(&self, name: PathBuf) -> Vec<OsString> {
        strings(self.0.below(&name).map(|(name, _)| name))
    }

    fn larger_below(&self, name: PathBuf, size: u64) -> Vec<OsString> {
        strings(self.0.below(&name).filter(|(_, stamp)| stamp[0] > size).map(|(name, _)| name))
    }

    fn ending_in(&self, ends: Vec<String>) -> Vec<OsString> {
        let has_end = |name: &&Path| {
            let name = name.as_os_str().as_encoded_bytes();
            ends.iter()
                .any(|end| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes()))
        };
        strings(self.0.below(Path::new("")).map(|(name, _)| name).filter(has_end))
    }

    fn has_newline_in_a_name(&self) -> bool {
        self.0.below(Path::new("")).any(|(name, _)| name.as_os_str().as_encoded_bytes().contains(&b'\n'))
    }

    fn entries(&self, folder: PathBuf) -> (Vec<OsString>, Vec<OsString>) {
        self.0.entries(&folder).map(strings).into()
    }

    fn path_if_whole(&self, name: PathBuf) -> Option<OsString> {
        self.0.path_if_whole(&name).map(OsString::from)
    }

    fn map(&self, name: PathBuf) -> PyResult<Mapping> {
        Ok(Mapping::of(self.0.map(&name)?))
    }

    fn write_pack(&self, py: Python, text: RawFd, list: RawFd, report: Py<PyAny>) -> PyResult<()> {
        let (text, list) = (duplicate(text)?, duplicate(list)?);
        with_progress(py, report, |progress| tree::write_pack(&self.0, &text, &list, progress))
    }
}

#[pyclass(frozen)]
pub struct Scrub(tree::Scrub);

#[pymethods]
impl Scrub {
    fn run(&self, py: Python, text: RawFd, sketch: RawFd, list: RawFd) -> PyResult<()> {
        let (text, sketch, list) = (duplicate(text)?, duplicate(sketch)?, duplicate(list)?);
        Ok(py.detach(|| self.0.run(&text, &sketch, &list))?)
    }
}

#[pyfunction]
pub fn changed_in_pack(
    py: Python,
    list: RawFd,
    text: &Mapping,
    sketch: &Sketch,
    roots: Vec<Root>,
    within: Vec<PathBuf>,
    seen: Option<&Files>,
) -> PyResult<Option<Scrub>> {
    let pack = Pack::open(&duplicate(list)?, text.0.clone(), sketch.0.clone())?;
    Ok(py.detach(|| tree::Scrub::of_what_has_changed(pack, roots, &within, &seen_by(seen)).map(Scrub)))
}

fn seen_by(files: Option<&Files>) -> Seen {
    Seen::by(files.map(|files| &*files.0))
}

#[pyfunction]
pub fn changed_files(py: Python, sources: &[u8], within: Vec<PathBuf>, seen: Option<&Files>) -> Vec<usize> {
    py.detach(|| tree::changed_files(sources, &within, &seen_by(seen)))
}

#[pyfunction]
pub fn search_files(
    py: Python,
    files: &Files,
    among: Among,
    stages: Vec<PyRef<Stage>>,
    unit: Option<usize>,
) -> PyResult<Search> {
    let stages = stages_of(&stages);
    py.detach(|| {
        let (filter, later) = match &stages[..] {
            [pipeline::Stage::Filter(first), later @ ..] if !among.lists => (Some(first), later),
            later => (None, later),
        };
        let file_filter = FileFilter::new(
            &among.working_folder,
            &among.file_globs,
            &among.folder_globs,
            &among.types,
            among.max_depth,
        )?;
        let mut search =
            TreeSearch::new(files.0.clone(), among.paths, file_filter, filter, among.skips_binary, later)?;
        search.remarks_on_binary = among.remarks_on_binary;
        Ok(Search::start(Job::in_tree(search), unit))
    })
}

//! The stages of a pipeline, as Python describes them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::assist::Term;
use super::errors::HandOver;
use crate::pattern::{Matcher, Patterns, Regex};
use crate::pipeline::{self, Context, Filter, Holding, Output, Pipeline, Role, Style};

/// The fields of `grepseek.search.engine.filters.LineFilter`.
#[derive(FromPyObject)]
struct LineFilter {
    patterns: Vec<String>,
    posix: bool,
    fixed: bool,
    ignore_case: bool,
    smart_case: bool,
    word: bool,
    whole_line: bool,
    invert: bool,
    limit: Option<u64>,
    output: String,
    context: Option<(u64, u64)>,
    as_text: bool,
    label: Option<String>,
    heading: bool,
    number: bool,
    colour: bool,
    max_columns: Option<usize>,
    preview: bool,
}

#[pyclass(frozen)]
pub struct Stage(pub pipeline::Stage);

pub fn stages_of(stages: &[PyRef<Stage>]) -> Arc<[pipeline::Stage]> {
    stages.iter().map(|stage| stage.0.clone()).collect()
}

#[pymethods]
impl Stage {
    #[staticmethod]
    fn filter(options: LineFilter) -> PyResult<Stage> {
        let LineFilter { patterns, posix, fixed, ignore_case, smart_case, word, whole_line, .. } = options;
        let LineFilter { invert, limit, label, heading, number, colour, max_columns, preview, .. } = options;
        let regex =
            Regex::new(Patterns { patterns, fixed, ignore_case, smart_case, word, whole_line, posix })?;
        let output = match &*options.output {
            "matches" => Output::Matches,
            "count" => Output::Count,
            "count matches" => Output::CountMatches,
            "name" => Output::Name,
            "nothing" => Output::Nothing,
            _ => Output::Lines,
        };
        // The programs have special cases for these, which differ from version to version.
        let shows_matches = colour || matches!(output, Output::Matches | Output::CountMatches);
        if regex.can_match_nothing() && (shows_matches || posix && (word || invert)) {
            return Err(HandOver::new_err("the pattern can match the empty string"));
        }
        Ok(Stage(pipeline::Stage::Filter(Filter {
            invert,
            limit,
            output,
            context: options.context.map(|(before, after)| Context { before, after }),
            style: Style {
                posix,
                label: label.map(String::into_bytes),
                heading,
                number,
                colour,
                max_columns,
                preview,
            },
            reads_marks: !posix,
            minds_nuls: !options.as_text,
            ..Filter::plain(Matcher::Regex(Box::new(regex)))
        })))
    }

    fn seeking(&self, sought: Term) -> Stage {
        let pipeline::Stage::Filter(filter) = &self.0 else { return Stage(self.0.clone()) };
        let matcher = Arc::new(Matcher::Term(sought.term, sought.spelled));
        Stage(pipeline::Stage::Filter(Filter { matcher, ..filter.clone() }))
    }

    #[staticmethod]
    fn term(sought: Term) -> Stage {
        Stage(pipeline::Stage::Filter(Filter::plain(Matcher::Term(sought.term, sought.spelled))))
    }

    #[staticmethod]
    fn lines(first: u64, last: Option<u64>) -> Stage {
        Stage(pipeline::Stage::Lines { first, last: last.unwrap_or(u64::MAX) })
    }

    #[staticmethod]
    fn first_bytes(count: u64) -> Stage {
        Stage(pipeline::Stage::Bytes(count))
    }

    #[staticmethod]
    fn cut(ranges: Vec<(usize, usize)>) -> Stage {
        Stage(pipeline::Stage::Cut(ranges.into_iter().map(|(start, end)| start..end).collect()))
    }

    #[staticmethod]
    fn field(separator: u8, number: NonZeroUsize) -> Stage {
        Stage(pipeline::Stage::Field { separator, number: number.get() })
    }

    #[staticmethod]
    fn sort(numeric: bool, reverse: bool, unique: bool) -> Stage {
        Stage(pipeline::Stage::Hold(Holding::Sort { numeric, reverse, unique }))
    }

    #[staticmethod]
    fn uniq(counted: bool) -> Stage {
        Stage(pipeline::Stage::Hold(Holding::Uniq { counted }))
    }

    #[staticmethod]
    fn last_lines(count: usize) -> Stage {
        Stage(pipeline::Stage::Hold(Holding::Last(count)))
    }

    #[staticmethod]
    #[pyo3(signature = (suffix = String::new()))]
    fn count_lines(suffix: String) -> Stage {
        Stage(pipeline::Stage::CountLines(suffix))
    }
}

#[pyfunction]
pub fn print_lines<'py>(
    py: Python<'py>,
    stages: Vec<PyRef<Stage>>,
    lines: Vec<(Bound<PyBytes>, u64, bool)>,
) -> PyResult<(Bound<'py, PyBytes>, i32)> {
    let mut pipeline = Pipeline::new(stages_of(&stages));
    let lines: Vec<_> =
        lines.iter().map(|(line, number, selected)| (line.as_bytes(), *number, *selected)).collect();
    let exit_code = py.detach(|| {
        for (line, number, selected) in lines {
            pipeline.accept(0, line, number, if selected { Role::Selected } else { Role::Context })?;
        }
        pipeline.finish()
    })?;
    Ok((PyBytes::new(py, &pipeline.output), exit_code))
}

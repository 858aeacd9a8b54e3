//! One `rg` or `grep`: which lines it selects, and what it prints of them.

use std::ops::Range;
use std::sync::Arc;

use super::style::Style;
use crate::HandOver;
use crate::pattern::Matcher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Lines,
    /// `-o`
    Matches,
    /// `-c`
    Count,
    /// `--count-matches`
    CountMatches,
    /// `-l`
    Name,
    /// `-q`
    Nothing,
}

/// Lines to print around each selected one, with `--` between groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub before: u64,
    pub after: u64,
}

#[derive(Clone)]
pub struct Filter {
    pub matcher: Arc<Matcher>,
    pub invert: bool,
    pub limit: Option<u64>,
    pub output: Output,
    pub context: Option<Context>,
    pub style: Style,
    /// ripgrep strips a byte-order mark from the start of its input, or decodes UTF-16 after one.
    pub reads_marks: bool,
    /// Without `-a`, a NUL makes the program call its input binary.
    pub minds_nuls: bool,
}

impl Filter {
    /// It only drops lines, and takes every one for text.
    pub fn plain(matcher: Matcher) -> Filter {
        Filter {
            matcher: Arc::new(matcher),
            invert: false,
            limit: None,
            output: Output::Lines,
            context: None,
            style: Style::default(),
            reads_marks: false,
            minds_nuls: false,
        }
    }

    pub fn selects(&self, line: &[u8]) -> Result<bool, HandOver> {
        Ok(self.matcher.is_match(line)? != self.invert)
    }

    /// Whether it prints each selected line whole, whatever the others are, perhaps after its place.
    pub fn keeps_lines(&self) -> bool {
        self.limit.is_none()
            && self.output == Output::Lines
            && self.context.is_none()
            && self.style.keeps_text()
    }

    /// Whether it only drops lines, each on its own merits. Such filters commute.
    pub fn is_pure(&self) -> bool {
        self.keeps_lines() && !self.style.has_prefix()
    }

    /// Whether it prints each match alone, whatever the other lines are.
    pub fn prints_bare_matches(&self) -> bool {
        let is_bare = self.style.keeps_text() && !self.style.has_prefix();
        self.output == Output::Matches && self.limit.is_none() && self.context.is_none() && is_bare
    }

    /// Whether the lines that it drops still show in what it prints.
    pub fn needs_every_line(&self) -> bool {
        self.style.number || self.context.is_some()
    }

    /// The pattern must not match the empty string.
    pub fn matches(&self, line: &[u8]) -> Result<Vec<Range<usize>>, HandOver> {
        let Matcher::Regex(regex) = &*self.matcher else { unreachable!("only regexes show their matches") };
        regex.matches(line)
    }
}

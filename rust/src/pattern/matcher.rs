//! Decides whether one line matches, by a regex or by a term of an assisted search.

use std::sync::Arc;

use super::regex::Regex;
use super::repeated_class::RepeatedClass;
use super::required_text::RequiredText;
use super::term::{Spelled, Term};
use crate::HandOver;

pub enum Matcher {
    Regex(Box<Regex>),
    Term(Arc<Term>, Spelled),
}

impl Matcher {
    pub fn is_match(&self, line: &[u8]) -> Result<bool, HandOver> {
        match self {
            Matcher::Regex(regex) => regex.is_match(line),
            Matcher::Term(term, spelled) => Ok(term.is_in(line, *spelled)),
        }
    }

    /// Whether it takes about as long as reading the line does, whatever the line.
    pub(crate) fn is_quick(&self) -> bool {
        match self {
            Matcher::Regex(regex) => regex.is_fixed(),
            Matcher::Term(term, _) => term.is_fixed(),
        }
    }

    pub(crate) fn required_text(&self) -> RequiredText {
        match self {
            Matcher::Regex(regex) => regex.required_text(),
            Matcher::Term(term, spelled) => term.required_text(*spelled),
        }
    }

    pub(crate) fn repeated_class(&self) -> Option<RepeatedClass> {
        let Matcher::Regex(regex) = self else { return None };
        regex.repeated_class()
    }
}

//! The patterns of one `rg` or `grep`, compiled by ripgrep's own crates with ripgrep's settings.

use std::ops::Range;
use std::sync::OnceLock;

use grep_matcher::Matcher as _;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_automata::{Anchored, Input, MatchKind, meta};
use regex_syntax::hir::{Hir, HirKind};

use super::needle::Needle;
use super::repeated_class::RepeatedClass;
use super::required_text::{RequiredText, whole_literal};
use super::window::Window;
use crate::HandOver;
use crate::text::has_odd_letters;

/// One regex search cannot be interrupted, so both of its factors are bounded. Anything larger runs
/// in a real program, which can be killed.
const LARGEST_REGEX: usize = 4 << 20;
const LONGEST_REGEX_LINE: usize = 128 << 10;
/// A longer line is still searched if its length times the size of the pattern is within this.
const MOST_REGEX_STEPS: usize = 1 << 29;
/// With no more places than this, a pattern is well within ripgrep's own limit on size.
const SMALL_PATTERN: usize = 512;

/// The matching options of one `rg` or `grep`. Patterns are in ripgrep's syntax.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    pub patterns: Vec<String>,
    pub fixed: bool,
    pub ignore_case: bool,
    pub smart_case: bool,
    pub word: bool,
    pub whole_line: bool,
    /// GNU grep in the C locale: bytes rather than characters, and `-o` prints the longest match.
    pub posix: bool,
}

pub struct Regex {
    options: Patterns,
    hir: Hir,
    /// Set when the pattern is nothing but a string. `compiled` is then rarely needed.
    literal: Option<Needle>,
    window: Option<Window>,
    compiled: OnceLock<Result<RegexMatcher, HandOver>>,
    /// Set if the pattern means the same without Unicode on a line of ASCII. That compiles far sooner.
    for_ascii: Option<OnceLock<Result<RegexMatcher, HandOver>>>,
    longest: OnceLock<Option<meta::Regex>>,
}

const INVALID: HandOver = HandOver("the pattern is invalid or very large");

impl Regex {
    pub fn new(options: Patterns) -> Result<Regex, HandOver> {
        let escape = |text: &String| if options.fixed { regex_syntax::escape(text) } else { text.clone() };
        let groups: Vec<_> = options.patterns.iter().map(|text| format!("(?:{})", escape(text))).collect();
        // Smart case may or may not fold. What the folded pattern needs, both need.
        let hir = regex_syntax::ParserBuilder::new()
            .utf8(false)
            .multi_line(true)
            .unicode(!options.posix)
            .case_insensitive(options.ignore_case || options.smart_case)
            .build()
            .parse(&groups.join("|"))
            .map_err(|_| INVALID)?;
        let looks = hir.properties().look_set();
        if looks.contains_anchor_haystack() || looks.contains_anchor_crlf() {
            return Err(HandOver("the pattern has anchors that look beyond the line"));
        }
        let literal = whole_literal(&hir)
            .filter(|_| !(options.word || options.whole_line || options.smart_case))
            .filter(|run| run.iter().all(|&(byte, _)| byte != b'\n' && byte != 0))
            .and_then(|run| Needle::new(&run));
        let window = Window::of(&hir).filter(|_| !(options.word || options.whole_line || options.smart_case));
        // Only escapes, flags and text outside ASCII can name a newline, or what Unicode treats otherwise.
        let is_plain = |text: &String| {
            text.is_ascii()
                && ![r"\n", r"\x", r"\u", r"\U", r"\p", r"\P", "(?"].iter().any(|sign| text.contains(sign))
        };
        let surely_compiles = places_in(&hir) <= SMALL_PATTERN && !names_newline_or_nul(&hir);
        let for_ascii =
            (surely_compiles && !options.posix && options.patterns.iter().all(is_plain)).then(OnceLock::new);
        let regex = Regex {
            options,
            hir,
            literal,
            window,
            compiled: OnceLock::new(),
            for_ascii,
            longest: OnceLock::new(),
        };
        // ripgrep rejects a bad pattern even if no line would have been tried.
        if regex.literal.is_none() && regex.for_ascii.is_none() {
            regex.compiled_for(b"")?;
        }
        Ok(regex)
    }

    pub(crate) fn required_text(&self) -> RequiredText {
        RequiredText::of(&self.hir)
    }

    pub(super) fn repeated_class(&self) -> Option<RepeatedClass> {
        // Folding, which smart case may or may not do, takes letters out of a negated class.
        RepeatedClass::of(&self.hir).filter(|_| !self.options.smart_case)
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.options.fixed || self.literal.is_some()
    }

    pub fn can_match_nothing(&self) -> bool {
        self.hir.properties().minimum_len().is_none_or(|length| length == 0)
    }

    fn window_for(&self, line: &[u8]) -> Option<&Window> {
        self.window.as_ref().filter(|_| self.literal.is_none() && line.is_ascii())
    }

    fn compiled_for(&self, line: &[u8]) -> Result<&RegexMatcher, HandOver> {
        if line.len() > LONGEST_REGEX_LINE && line.len() > MOST_REGEX_STEPS / places_in(&self.hir).max(1) {
            return Err(HandOver("a large regex would run on a very long line"));
        }
        // From such a byte, ripgrep's word test looks back into the previous line.
        if matches!(line, [0x80..=0xBF, ..])
            && !self.options.posix
            && (self.options.word || self.hir.properties().look_set().contains_word_unicode())
        {
            return Err(HandOver("a line starts in the middle of a character"));
        }
        let for_ascii = self.for_ascii.as_ref().filter(|_| line.is_ascii());
        let compile = || {
            RegexMatcherBuilder::new()
                .multi_line(true)
                .unicode(!self.options.posix && for_ascii.is_none())
                .fixed_strings(self.options.fixed)
                .case_insensitive(self.options.ignore_case)
                .case_smart(self.options.smart_case)
                .word(self.options.word)
                .whole_line(self.options.whole_line)
                .line_terminator(Some(b'\n'))
                .ban_byte(Some(0))
                .size_limit(LARGEST_REGEX)
                .dfa_size_limit(LARGEST_REGEX)
                .build_many(&self.options.patterns)
                .map_err(|_| INVALID)
        };
        for_ascii.unwrap_or(&self.compiled).get_or_init(compile).as_ref().map_err(|reason| *reason)
    }

    pub(crate) fn is_match(&self, line: &[u8]) -> Result<bool, HandOver> {
        if let Some(window) = self.window_for(line) {
            return Ok(window.find_at(line, 0).is_some());
        }
        match &self.literal {
            Some(needle) if needle.is_reliable(|| has_odd_letters(line)) => Ok(needle.find(line).is_some()),
            _ => Ok(self.compiled_for(line)?.is_match(line) == Ok(true)),
        }
    }

    /// What `-o` prints. The pattern must not match the empty string.
    pub fn matches(&self, line: &[u8]) -> Result<Vec<Range<usize>>, HandOver> {
        const TOO_MANY: HandOver = HandOver("the matches of a very long line would be shown");
        let all = |find_at: &dyn Fn(usize) -> Result<Option<Range<usize>>, HandOver>| {
            let mut matches: Vec<Range<usize>> = Vec::new();
            while let Some(found) = find_at(matches.last().map_or(0, |last| last.end))? {
                if matches.len() == LONGEST_REGEX_LINE {
                    return Err(TOO_MANY);
                }
                matches.push(found);
            }
            Ok(matches)
        };
        if let Some(needle) =
            self.literal.as_ref().filter(|needle| needle.is_reliable(|| has_odd_letters(line)))
        {
            return all(&|from| {
                Ok(needle.find(&line[from..]).map(|at| from + at..from + at + needle.bytes().len()))
            });
        }
        if let Some(window) = self.window_for(line) {
            return all(&|from| Ok(window.find_at(line, from)));
        }
        // Each search may look at all the rest of the line.
        if line.len() > LONGEST_REGEX_LINE {
            return Err(TOO_MANY);
        }
        let compiled = self.compiled_for(line)?;
        all(&|from| self.find_at(compiled, line, from))
    }

    fn find_at(
        &self,
        compiled: &RegexMatcher,
        line: &[u8],
        from: usize,
    ) -> Result<Option<Range<usize>>, HandOver> {
        let Ok(Some(first)) = compiled.find_at(line, from) else { return Ok(None) };
        if !self.options.posix {
            return Ok(Some(first.start()..first.end()));
        }
        // An anchored search that keeps all branches alive ends at the longest match.
        let longest = self.longest.get_or_init(|| {
            let config =
                meta::Config::new().match_kind(MatchKind::All).utf8_empty(false).auto_prefilter(false);
            meta::Builder::new().configure(config).build_from_hir(&self.hir).ok()
        });
        let input = Input::new(line).range(first.start()..).anchored(Anchored::Yes);
        Ok(longest.as_ref().ok_or(INVALID)?.search_half(&input).map(|end| first.start()..end.offset()))
    }
}

/// The most places of a pattern that a search can be in at once.
fn places_in(hir: &Hir) -> usize {
    let within = hir.kind().subs().iter().map(places_in).fold(0, usize::saturating_add);
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(times) => within.saturating_mul(times.max.unwrap_or(times.min).max(1) as usize),
        _ => within.max(1),
    }
}

/// ripgrep refuses a pattern that has either, or an empty class.
fn names_newline_or_nul(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.iter().any(|byte| matches!(byte, b'\n' | 0)),
        HirKind::Class(class) => class.is_empty(),
        kind => kind.subs().iter().any(names_newline_or_nul),
    }
}

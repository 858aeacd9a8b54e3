//! The bytes that `rg` and `grep` put around a line.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Selected,
    Context,
}

#[derive(Clone, Debug, Default)]
pub struct Style {
    /// GNU grep's ways, and not ripgrep's.
    pub posix: bool,
    /// The file's name, if it is printed.
    pub label: Option<Vec<u8>>,
    /// The name comes once, on a line of its own.
    pub heading: bool,
    pub number: bool,
    pub colour: bool,
    /// `-M`: a longer line is left out, or with `preview` is cut.
    pub max_columns: Option<usize>,
    pub preview: bool,
}

#[derive(Clone, Copy)]
enum Paint {
    Name,
    Number,
    Separator,
    Match,
}

impl Style {
    pub fn has_prefix(&self) -> bool {
        self.number || self.label.is_some()
    }

    pub fn keeps_text(&self) -> bool {
        !self.heading && !self.colour && self.max_columns.is_none()
    }

    pub fn name(&self) -> Vec<u8> {
        self.painted(Paint::Name, self.label.as_deref().unwrap_or_default())
    }

    pub fn gap(&self) -> Vec<u8> {
        self.painted(Paint::Separator, b"--")
    }

    pub fn count(&self, count: u64) -> Vec<u8> {
        let name = self.label.as_ref().map(|_| [self.name(), self.painted(Paint::Separator, b":")].concat());
        [name.unwrap_or_default(), count.to_string().into_bytes()].concat()
    }

    /// `matches` are the parts of `text` to colour. `length` is what `-M` measures, which counts a newline.
    pub fn line(
        &self,
        text: &[u8],
        length: usize,
        number: u64,
        role: Role,
        matches: &[Range<usize>],
    ) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len().min(4096) + self.label.as_ref().map_or(0, Vec::len) + 32);
        self.put_place(self.label.as_deref().filter(|_| !self.heading), number, role, &mut out);
        match self.max_columns.filter(|&most| length > most) {
            Some(most) if self.preview => {
                let end = text.grapheme_indices().take(most).last().map_or(0, |(_, end, _)| end);
                out.extend_from_slice(&text[..end]);
                out.extend_from_slice(b" [... omitted end of long line]");
            }
            Some(_) if role == Role::Selected => out.extend_from_slice(b"[Omitted long matching line]"),
            Some(_) => out.extend_from_slice(b"[Omitted long context line]"),
            None => self.paint_matches(text, matches, &mut out),
        }
        out
    }

    /// What comes before a line's text.
    pub fn put_place(&self, label: Option<&[u8]>, number: u64, role: Role, out: &mut Vec<u8>) {
        let separator = if role == Role::Selected { b":" } else { b"-" };
        if let Some(label) = label {
            self.paint(Paint::Name, label, out);
            self.paint(Paint::Separator, separator, out);
        }
        if self.number {
            self.paint(Paint::Number, itoa::Buffer::new().format(number).as_bytes(), out);
            self.paint(Paint::Separator, separator, out);
        }
    }

    fn paint_matches(&self, text: &[u8], matches: &[Range<usize>], out: &mut Vec<u8>) {
        let mut printed = 0;
        // ripgrep colours matches that touch as one.
        for run in matches.chunk_by(|one, next| !self.posix && one.end == next.start) {
            let (start, end) = (run[0].start, run[run.len() - 1].end);
            out.extend_from_slice(&text[printed..start]);
            self.paint(Paint::Match, &text[start..end], out);
            printed = end;
        }
        out.extend_from_slice(&text[printed..]);
    }

    fn painted(&self, paint: Paint, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        self.paint(paint, text, &mut out);
        out
    }

    fn paint(&self, paint: Paint, text: &[u8], out: &mut Vec<u8>) {
        const RG_END: &str = "\x1b[0m";
        const GREP_END: &str = "\x1b[m\x1b[K";
        let (start, end) = match (self.posix, paint) {
            _ if !self.colour => return out.extend_from_slice(text),
            (false, Paint::Name) => ("\x1b[0m\x1b[35m", RG_END),
            (false, Paint::Number) => ("\x1b[0m\x1b[32m", RG_END),
            (false, Paint::Separator) => ("", ""),
            (false, Paint::Match) => ("\x1b[0m\x1b[1m\x1b[31m", RG_END),
            (true, Paint::Name) => ("\x1b[35m\x1b[K", GREP_END),
            (true, Paint::Number) => ("\x1b[32m\x1b[K", GREP_END),
            (true, Paint::Separator) => ("\x1b[36m\x1b[K", GREP_END),
            (true, Paint::Match) => ("\x1b[01;31m\x1b[K", GREP_END),
        };
        [start.as_bytes(), text, end.as_bytes()].iter().for_each(|part| out.extend_from_slice(part));
    }
}

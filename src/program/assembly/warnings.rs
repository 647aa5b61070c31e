//! Warnings: text that assembles, but perhaps not as its author meant.

use super::{InstructionSet, Line, Pass};
use crate::base::text::quoted;
use crate::isa::Cursor;
use crate::program::comments::Doubt;

/// Later warnings are dropped.
const MAX_WARNINGS: usize = 100;

const PREPROCESSOR_DIRECTIVES: [&str; 10] =
    ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error"];

impl Pass<'_> {
    pub(super) fn warn(&self, message: impl ToString) {
        self.warn_at(self.line, message);
    }

    pub(super) fn warn_at(&self, line: usize, message: impl ToString) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() <= MAX_WARNINGS {
            warnings.insert((line, message.to_string()));
        }
    }

    pub(super) fn warning_texts(&self) -> Vec<String> {
        let (name, warnings) = (self.name, self.warnings.borrow());
        let texts = warnings.iter().map(|(line, message)| format!("{name}:{line}: {message}"));
        let more = (warnings.len() > MAX_WARNINGS).then(|| format!("{name}: and more warnings"));
        texts.take(MAX_WARNINGS).chain(more).collect()
    }

    /// Warns of each comment that GNU as or the C preprocessor would obey.
    pub(super) fn warn_of_comments(&self, doubts: &[Doubt], set: &dyn InstructionSet) {
        for Doubt { line, text } in doubts {
            if let Some(comment) = text.strip_prefix('#') {
                if let Some(directive) = preprocessor_directive(comment) {
                    let advice = "use .if and .set, or run the C preprocessor first";
                    self.warn_at(*line, format_args!("`#{directive}` is a comment here: {advice}"));
                }
            } else if let Some(dropped) = text.split(';').find(|it| self.is_statement(it, set)) {
                let dropped = quoted(dropped.trim());
                let cause = "is dropped, since `;` starts a comment: give it a line of its own";
                self.warn_at(*line, format_args!("{dropped} {cause}"));
            }
        }
    }

    fn is_statement(&self, text: &str, set: &dyn InstructionSet) -> bool {
        let text = self.dialect.comments.remove(text).map(|it| it.text).unwrap_or_default();
        let (start, word, mut rest) = Line { text: text.trim_end(), number: 0 }.head();
        rest.skip_spaces();
        let is_directive =
            word.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_assignment = !word.is_empty()
            && rest.eat("=")
            && rest
                .full_expression(&|name: &str| self.symbols.above(name).map(|it| it.value))
                .is_ok()
            && rest.rest().is_empty()
            && self.symbols.above(word).is_some();
        is_directive
            || is_assignment
            || self.macros.contains_key(&word.to_ascii_lowercase())
            || set.is_instruction(start.rest())
    }
}

/// The directive that follows a `#`. One that is set off by a space, as in `# if it fails`, is
/// more likely prose, and counts only if it is a word that prose does not start with.
fn preprocessor_directive(comment: &str) -> Option<&str> {
    let mut cursor = Cursor { line: comment, at: 0 };
    cursor.skip_spaces();
    let is_set_off = cursor.at > 0;
    let word = cursor.word();
    let is_plain_word = ["if", "else", "define", "include", "error"].contains(&word);
    let could_be_prose = is_set_off && is_plain_word;
    (PREPROCESSOR_DIRECTIVES.contains(&word) && !could_be_prose).then_some(word)
}

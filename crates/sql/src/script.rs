//! Finding where the statements of a script end, without parsing them.

use crate::lexer::{Lexer, Token};

/// The statements between semicolons, without the blanks and comments around them.
///
/// A quote or a comment that is never closed makes the rest one statement, whose parsing reports it.
pub fn split_statements(script: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let (mut start, mut end) = (None, 0);
    for token in Lexer::new(script) {
        let Ok((token, place)) = token else {
            (start, end) = (start.or(Some(end)), script.len());
            break;
        };

        match token {
            Token::Symbol(";") => statements.extend(start.take().and_then(|start| script.get(start..end))),
            _ => start = start.or(Some(place.start)),
        }
        end = place.end;
    }
    statements.extend(start.and_then(|start| script.get(start..end)).map(str::trim));
    statements
}

/// Whether text typed at a prompt ends with a semicolon that is outside quotes and comments.
pub fn is_complete(text: &str) -> bool {
    matches!(Lexer::new(text).last(), Some(Ok((Token::Symbol(";"), _))))
}

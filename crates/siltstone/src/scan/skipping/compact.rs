//! Picks values out of statistics as nearly all writers spell them: objects without arrays or escapes, and with at
//! most a space after a colon or a comma.
//!
//! Opening a table of many files is mostly this. Any other text is left to the JSON library.

use super::log_statistics::WantedStatistics;

const MOST_DEPTH: usize = 32;

/// Notes the text of each wanted value in its slot. Nothing if it gives up, and the slots then mean nothing.
pub(super) fn pick<'t>(text: &'t str, wanted: &WantedStatistics<'_>, slots: &mut [Option<&'t str>]) -> Option<()> {
    (object_end(text, 0, Some(wanted), slots, 0)? == text.len()).then_some(())
}

fn object_end<'t>(
    text: &'t str,
    mut at: usize,
    wanted: Option<&WantedStatistics<'_>>,
    slots: &mut [Option<&'t str>],
    depth: usize,
) -> Option<usize> {
    let bytes = text.as_bytes();
    (*bytes.get(at)? == b'{' && depth < MOST_DEPTH).then_some(())?;
    if *bytes.get(at + 1)? == b'}' {
        return Some(at + 2);
    }
    loop {
        let colon = string_end(bytes, at + 1)?;
        (*bytes.get(colon)? == b':').then_some(())?;
        let found = wanted.and_then(|wanted| wanted.member(text.get(at + 2..colon - 1)?));
        let (start, slot) = (past_space(bytes, colon) + 1, found.and_then(|found| found.slot));
        at = match *bytes.get(start)? {
            b'{' if slot.is_none() => object_end(text, start, found, slots, depth + 1)?,
            _ if found.is_some() && slot.is_none() => return None,
            b'"' => string_end(bytes, start)?,
            _ => start + word_length(&bytes[start..])?,
        };
        if let Some(slot) = slot {
            *slots.get_mut(slot)? = text.get(start..at);
        }
        match *bytes.get(at)? {
            b',' => at = past_space(bytes, at),
            b'}' => return Some(at + 1),
            _ => return None,
        }
    }
}

/// The place of the space that follows this sign, or else its own.
#[inline]
fn past_space(bytes: &[u8], sign: usize) -> usize {
    if bytes.get(sign + 1) == Some(&b' ') { sign + 1 } else { sign }
}

#[inline]
fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    (*bytes.get(start)? == b'"').then_some(())?;
    let mut at = start + 1;
    loop {
        match *bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' | 0..b' ' => return None,
            _ => at += 1,
        }
    }
}

/// Of the number, `true`, `false` or `null` that the bytes start with.
#[inline]
fn word_length(bytes: &[u8]) -> Option<usize> {
    let digits_end = |start: usize| {
        let count = bytes.get(start..)?.iter().position(|byte| !byte.is_ascii_digit())?;
        (count > 0).then_some(start + count)
    };
    let sign = usize::from(*bytes.first()? == b'-');
    let Some(mut at) = digits_end(sign) else {
        return ["true", "false", "null"].into_iter().find(|word| bytes.starts_with(word.as_bytes())).map(str::len);
    };
    (bytes[sign] != b'0' || at == sign + 1).then_some(())?;
    if bytes[at] == b'.' {
        at = digits_end(at + 1)?;
    }
    if matches!(bytes[at], b'e' | b'E') {
        at = digits_end(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

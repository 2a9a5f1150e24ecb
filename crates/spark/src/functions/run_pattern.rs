//! Matches the patterns that are only a row of repeated characters, such as `(\d+)-(\w+)` or `\s+$`.
//!
//! Most patterns that clean data are of this kind, and their texts are short. The regex crate reads such a text three
//! times to find a group. This goes back as Java does, and gives up when that takes more than linear time.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MOST_STEPS: usize = 64;
const EFFORT_PER_BYTE: usize = 16;

/// So many characters of one class.
struct Run {
    members: Box<[bool; 256]>,
    least: usize,
    most: usize,
    manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// No other length than the longest can lead to a match.
    Settled,
    Greedy,
    Lazy,
}

enum Step {
    Run(Run),
    /// Where a group starts or ends: twice its number, or one more.
    Mark(usize),
    Start,
    /// Java's `$`.
    End,
}

pub(super) struct RunPattern {
    steps: Vec<Step>,
    /// Whether a class has characters of several bytes.
    needs_ascii: bool,
}

/// How many more bytes the searches in one text may look at.
pub(super) struct Effort(usize);

/// The effort is spent.
pub(super) struct GaveUp;

impl Effort {
    #[inline]
    fn spend(&mut self, bytes: usize) -> Result<(), GaveUp> {
        self.0 = self.0.checked_sub(bytes).ok_or(GaveUp)?;
        Ok(())
    }
}

impl Run {
    #[inline]
    fn has(&self, byte: u8) -> bool {
        self.members[usize::from(byte)]
    }

    #[inline]
    fn longest(&self, rest: &[u8]) -> usize {
        let allowed = &rest[..rest.len().min(self.most)];
        allowed.iter().position(|byte| !self.has(*byte)).unwrap_or(allowed.len())
    }
}

/// The run that comes next, if only marks stand before it.
fn first_run(steps: &[Step]) -> Option<&Run> {
    if let Step::Run(run) = steps.iter().find(|step| !matches!(step, Step::Mark(_)))? { Some(run) } else { None }
}

impl RunPattern {
    /// From the crate's syntax, in which the end of the text stands for Java's `$`.
    pub fn of(translated: &str) -> Option<Self> {
        let mut pattern = Self { steps: Vec::new(), needs_ascii: false };
        pattern.push(&regex_syntax::parse(translated).ok()?)?;
        for position in 1..=pattern.steps.len() {
            let (before, after) = pattern.steps.split_at_mut(position);
            let Some(Step::Run(run)) = before.last_mut() else { continue };
            let excludes = |next: &Run| next.least > 0 && (0..=u8::MAX).all(|byte| !(run.has(byte) && next.has(byte)));
            let is_last = after.iter().all(|step| matches!(step, Step::Mark(_))) && run.manner == Manner::Greedy;
            if run.least == run.most || is_last || first_run(after).is_some_and(excludes) {
                run.manner = Manner::Settled;
            }
        }
        Some(pattern)
    }

    fn push(&mut self, part: &Hir) -> Option<()> {
        let once = |members| Step::Run(Run { members, least: 1, most: 1, manner: Manner::Settled });
        match part.kind() {
            HirKind::Empty => {}
            HirKind::Literal(text) => self.steps.extend(text.0.iter().map(|byte| once(only(*byte)))),
            HirKind::Class(_) => {
                let members = self.members(part)?;
                self.steps.push(once(members));
            }
            HirKind::Look(Look::Start) => self.steps.push(Step::Start),
            HirKind::Look(Look::End) => self.steps.push(Step::End),
            HirKind::Repetition(repeat) => {
                let (members, most) = (self.members(&repeat.sub)?, repeat.max.map_or(usize::MAX, |most| most as usize));
                let manner = if repeat.greedy { Manner::Greedy } else { Manner::Lazy };
                self.steps.push(Step::Run(Run { members, least: repeat.min as usize, most, manner }));
            }
            HirKind::Capture(group) => {
                self.steps.push(Step::Mark(2 * group.index as usize));
                self.push(&group.sub)?;
                self.steps.push(Step::Mark(2 * group.index as usize + 1));
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.push(part))?,
            HirKind::Look(_) | HirKind::Alternation(_) => return None,
        }
        (self.steps.len() <= MOST_STEPS).then_some(())
    }

    /// The ASCII characters that a part matches, if it matches one character.
    fn members(&mut self, part: &Hir) -> Option<Box<[bool; 256]>> {
        match part.kind() {
            HirKind::Literal(text) if text.0.len() == 1 => Some(only(text.0[0])),
            HirKind::Class(Class::Unicode(class)) => {
                let mut members = Box::new([false; 256]);
                for range in class.ranges() {
                    self.needs_ascii |= !range.end().is_ascii();
                    (range.start() as usize..=(range.end() as usize).min(0x7F)).for_each(|code| members[code] = true);
                }
                Some(members)
            }
            _ => None,
        }
    }

    /// Nothing for a text that this cannot search.
    #[inline]
    pub fn effort_for(&self, text: &str) -> Option<Effort> {
        (!self.needs_ascii || text.is_ascii()).then(|| Effort(EFFORT_PER_BYTE * (text.len() + MOST_STEPS)))
    }

    /// The first match from a place on. `marks` gets the start and the end of each group.
    #[inline]
    pub fn find(
        &self,
        text: &[u8],
        mut start: usize,
        marks: &mut [usize],
        effort: &mut Effort,
    ) -> Result<Option<Range<usize>>, GaveUp> {
        let first = first_run(&self.steps);
        while start <= text.len() {
            if let Some(run) = first.filter(|run| run.least > 0) {
                let Some(skipped) = text[start..].iter().position(|byte| run.has(*byte)) else { break };
                start += skipped;
            }
            if let Some(end) = matched(&self.steps, text, start, marks, effort)? {
                return Ok(Some(start..end));
            }
            start += match first {
                // From within a run without a limit, only the same ends could be tried again.
                Some(run) if run.most == usize::MAX => run.longest(&text[start..]).max(1),
                _ if matches!(self.steps.first(), Some(Step::Start)) => break,
                _ => 1,
            };
        }
        Ok(None)
    }
}

fn only(byte: u8) -> Box<[bool; 256]> {
    Box::new(std::array::from_fn(|code| code == usize::from(byte)))
}

/// Where the steps end if they match at this place.
fn matched(
    steps: &[Step],
    text: &[u8],
    mut at: usize,
    marks: &mut [usize],
    effort: &mut Effort,
) -> Result<Option<usize>, GaveUp> {
    for (position, step) in steps.iter().enumerate() {
        match step {
            Step::Mark(slot) => marks[*slot] = at,
            Step::Start if at == 0 => {}
            Step::End if is_end(text, at) => {}
            Step::Start | Step::End => return Ok(None),
            Step::Run(run) => {
                let longest = run.longest(&text[at..]);
                effort.spend(longest + 1)?;
                if longest < run.least {
                    return Ok(None);
                }
                if run.manner == Manner::Settled {
                    at += longest;
                    continue;
                }
                for tried in 0..=longest - run.least {
                    let length = if run.manner == Manner::Lazy { run.least + tried } else { longest - tried };
                    if let Some(end) = matched(&steps[position + 1..], text, at + length, marks, effort)? {
                        return Ok(Some(end));
                    }
                }
                return Ok(None);
            }
        }
    }
    Ok(Some(at))
}

/// At the end of the text, or before its last line break.
#[inline]
fn is_end(text: &[u8], at: usize) -> bool {
    match &text[at..] {
        [b'\n'] => !text[..at].ends_with(b"\r"),
        [] | [b'\r'] | [b'\r', b'\n'] | [0xC2, 0x85] | [0xE2, 0x80, 0xA8 | 0xA9] => true,
        _ => false,
    }
}

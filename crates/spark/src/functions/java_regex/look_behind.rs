//! Look-behinds. The engine takes only a choice among fixed lengths, so one whose length varies is spelt out as that.

use siltstone_rules::Result;

use super::Translator;

const MOST_CHOICES: usize = 256;
const LONGEST_CHOICE: usize = 1000;

type Choices = Vec<String>;

impl Translator<'_> {
    /// After `(?<=` or `(?<!`. If it can be spelt out, this takes it whole, with its closing parenthesis.
    pub(super) fn look_behind(&mut self, kind: char) -> Result<String> {
        let mut ahead = self.rest.clone();
        self.looks_back |= (ahead.next(), ahead.next()) != (Some('\\'), Some('G'));
        // One inside another is not tried, as the trials would multiply.
        if self.look_behind_depth.is_some() {
            return Ok(format!("(?<{kind}"));
        }
        self.look_behind_depth = Some(self.outer_flags.len());
        let mut trial = self.clone();
        let Some(choices) = trial.choices(true) else { return Ok(format!("(?<{kind}")) };
        *self = Self { look_behind_depth: None, ..trial };
        let each = choices.iter().map(|choice| format!("(?<{kind}{choice})")).collect::<Vec<_>>();
        Ok(format!("(?:{})", each.join(if kind == '=' { "|" } else { "" })))
    }

    /// Up to a closing parenthesis. Nothing if there are too many, or if a group in it captures or looks around.
    fn choices(&mut self, is_outermost: bool) -> Option<Choices> {
        let (mut all, mut before, mut last) = (Vec::new(), vec![String::new()], vec![String::new()]);
        loop {
            let next = self.next()?;
            let atom = match next {
                _ if self.is_quoting => vec![self.part(next).ok()?],
                '|' | ')' => {
                    all.extend(followed_by(&before, &last)?);
                    if next == ')' {
                        self.flags = self.outer_flags.pop()?;
                        return (all.len() <= MOST_CHOICES).then_some(all);
                    }
                    before = vec![String::new()];
                    last = before.clone();
                    continue;
                }
                '*' | '+' | '?' | '{' => {
                    let (least, most) = self.counts(next)?;
                    // Only whether there is a match counts, so at the far end the fewest repeats will do.
                    let is_at_far_end = is_outermost && before == [""];
                    last = repeated(&last, least, if is_at_far_end { least } else { most? })?;
                    continue;
                }
                '(' => match self.group().ok()?.as_str() {
                    "(?:" if self.outer_flags.len() < 32 => self.choices(false)?,
                    "" => continue,
                    _ => return None,
                },
                _ => vec![self.part(next).ok()?],
            };
            before = followed_by(&before, &last)?;
            last = atom;
        }
    }

    /// The fewest and the most repeats of a quantifier that is not possessive.
    fn counts(&mut self, quantifier: char) -> Option<(usize, Option<usize>)> {
        let counts = match quantifier {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            _ => {
                let written = self.until('}');
                let (least, most) = written.split_once(',').unwrap_or((&written, &written));
                (least.parse().ok()?, if most.is_empty() { None } else { Some(most.parse().ok()?) })
            }
        };
        self.take('?');
        (!self.take('+') && counts.1.is_none_or(|most| most >= counts.0)).then_some(counts)
    }
}

fn followed_by(firsts: &[String], seconds: &[String]) -> Option<Choices> {
    let pairs = firsts.iter().flat_map(|first| seconds.iter().map(move |second| format!("{first}{second}")));
    let all: Choices = (firsts.len() * seconds.len() <= MOST_CHOICES).then(|| pairs.collect())?;
    all.iter().all(|choice| choice.len() <= LONGEST_CHOICE * 16).then_some(all)
}

fn repeated(atom: &[String], least: usize, most: usize) -> Option<Choices> {
    if most > LONGEST_CHOICE || most - least >= MOST_CHOICES {
        return None;
    }
    if let [single] = atom {
        let times = |count| if count == 0 { String::new() } else { format!("(?:{single}){{{count}}}") };
        return Some((least..=most).map(times).collect());
    }
    let (mut all, mut so_many) = (Vec::new(), vec![String::new()]);
    for count in 0..=most {
        if count > 0 {
            so_many = followed_by(&so_many, atom)?;
        }
        all.extend(so_many.iter().filter(|_| count >= least).cloned());
    }
    Some(all)
}

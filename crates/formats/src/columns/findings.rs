//! What did not fit while one record, or a run of them, was put into columns.

use crate::errors::INEXACT;
use crate::json::Value;
use crate::options::{Profile, ReadOptions};
use crate::output::push_json_string;
use crate::run::Token;
use crate::values::witness::Witness;
use siltstone_rules::DataType;

/// Why a value is not in a column.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// No column has its name.
    Unexpected,
    /// It stands to the right of a CSV file's last column.
    Surplus,
    /// The record already had a field of its name.
    Repeated,
    WrongType(DataType),
    /// The type could hold it only by changing it.
    Inexact(DataType),
    Nanoseconds,
    /// The clocks were put forward over it.
    SkippedTime,
    /// With the first of the values that would decide it, if they are too few.
    Ambiguous(&'static Ambiguity, Option<Witness>),
}

/// The two meanings of a value, and the option that says which is meant.
#[derive(Debug)]
pub(crate) struct Ambiguity {
    pub(crate) meanings: &'static str,
    pub(crate) help: &'static str,
}

impl Fault {
    /// The words that follow the value in a message.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Unexpected => "has no column in the table".to_owned(),
            Self::Surplus => "stands beyond the last column".to_owned(),
            Self::Repeated => "is the record's second value of this name".to_owned(),
            Self::WrongType(wanted) => format!("is not a value of type {wanted}"),
            Self::Inexact(wanted) => format!("{INEXACT} {wanted} exactly"),
            Self::Nanoseconds => {
                "has nanoseconds, which Delta cannot hold (the source option truncateNanoseconds=true cuts them)"
                    .to_owned()
            }
            Self::SkippedTime => {
                "is a time that the zone's clocks skip (the source option timeZone names another zone)".to_owned()
            }
            Self::Ambiguous(ambiguity, None) => format!("could {}", ambiguity.meanings),
            Self::Ambiguous(ambiguity, Some(stray)) => format!(
                "could {}; the values that show which are so few that they may be strays, such as the one {stray}",
                ambiguity.meanings
            ),
        }
    }
}

pub(crate) struct Misfit {
    /// Such as `device.ports[2]`.
    pub(crate) path: String,
    pub(crate) json: String,
    pub(crate) fault: Fault,
}

pub(crate) struct Findings<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) misfits: Vec<Misfit>,
    /// In a run, each misfit's row and its position in the text.
    pub(crate) places: Vec<(usize, usize)>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(options: &'a ReadOptions) -> Self {
        Self { options, misfits: Vec::new(), places: Vec::new() }
    }

    /// Says which token of a run the latest misfits are about.
    pub(crate) fn place(&mut self, row: usize, token: Token) {
        self.places.resize(self.misfits.len(), (row, token.range().start));
    }

    /// Whether a field that no column takes can be a misfit.
    pub(super) fn minds_unexpected(&self) -> bool {
        self.options.rescued_column.is_some() || self.options.profile == Profile::Load
    }

    /// Runs `fill`, and puts `step` in front of the path of each misfit that it finds.
    pub(crate) fn within(&mut self, step: impl Fn() -> String, fill: impl FnOnce(&mut Self)) {
        let before = self.misfits.len();
        fill(self);
        for misfit in &mut self.misfits[before..] {
            let joint = if misfit.path.is_empty() || misfit.path.starts_with('[') { "" } else { "." };
            misfit.path = format!("{}{joint}{}", step(), misfit.path);
        }
    }

    pub(crate) fn note_text(&mut self, path: &str, text: &str, fault: Fault) {
        let mut json = String::new();
        push_json_string(text, &mut json);
        self.misfits.push(Misfit { path: path.to_owned(), json, fault });
    }

    pub(super) fn note_value(&mut self, path: &str, value: Value<'_>, fault: Fault) {
        self.misfits.push(Misfit { path: path.to_owned(), json: value.to_json(), fault });
    }

    /// Spark passes over a field that its schema lacks. A load does so only where no value is lost.
    pub(super) fn note_unexpected(&mut self, name: &str, value: Value<'_>) {
        let matters = match self.options.rescued_column {
            Some(_) => value.raw() != "null",
            None => self.options.profile == Profile::Load && !value.is_vacant(),
        };
        if matters {
            self.note_value(name, value, Fault::Unexpected);
        }
    }
}

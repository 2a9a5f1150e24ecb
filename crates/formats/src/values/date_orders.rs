//! What the dates of a column, or of a file, show about the order of day and month.

use chrono::{Datelike, NaiveDate};

use super::time::{DateOrder, MomentReading};
use super::witness::{Witness, Witnesses};

/// The earliest and the latest of some dates.
type Span = Option<(NaiveDate, NaiveDate)>;

/// What speaks for one order.
#[derive(Clone, Copy, Debug, Default)]
struct Case {
    /// The dates that show it by a day above 12.
    witnesses: Witnesses,
    shown: Span,
    /// The ambiguous dates, read in this order.
    implied: Span,
}

impl Case {
    fn with(self, later: Self) -> Self {
        let join = |own: Span, other: Span| own.into_iter().chain(other).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        Self {
            witnesses: self.witnesses.with(later.witnesses),
            shown: join(self.shown, later.shown),
            implied: join(self.implied, later.implied),
        }
    }

    /// Whether the ambiguous dates are days of one month, with a date that shows the order right beside them. That is
    /// a file which runs over midnight. A stray in the other order would hardly hit that day.
    fn runs_into(self, shown: Span) -> bool {
        let (Some((first, last)), Some((earliest, latest))) = (self.implied, shown) else { return false };
        (last - first).num_days() < 12
            && [earliest, latest].into_iter().any(|day| is_followed_by(day, first) || is_followed_by(last, day))
    }
}

/// A day such as 12/12 is neither ambiguous nor a witness, so it may lie between them.
fn is_followed_by(day: NaiveDate, next: NaiveDate) -> bool {
    day.iter_days().skip(1).find(|day| day.day() != day.month()) == Some(next)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DateOrders {
    /// For each [`DateOrder`].
    cases: [Case; 2],
    ambiguous: u64,
}

impl DateOrders {
    pub(crate) fn observe(&mut self, reading: MomentReading, line: Option<u64>) {
        let mut seen = Self::default();
        match reading {
            MomentReading::Iso(_) | MomentReading::Clear(_) => return,
            MomentReading::Ordered(order, moment) => {
                let case = &mut seen.cases[order as usize];
                case.witnesses = Witnesses::one(line.map_or(Witness::Date(moment.date), Witness::Line));
                case.shown = Some((moment.date, moment.date));
            }
            MomentReading::Either { day_first, month_first } => {
                seen.ambiguous = 1;
                seen.cases[DateOrder::DayFirst as usize].implied = Some((day_first.date, day_first.date));
                seen.cases[DateOrder::MonthFirst as usize].implied = Some((month_first.date, month_first.date));
            }
        }
        *self = self.with(seen);
    }

    pub(crate) fn with(self, later: Self) -> Self {
        let cases = [0, 1].map(|order: usize| self.cases[order].with(later.cases[order]));
        Self { cases, ambiguous: self.ambiguous + later.ambiguous }
    }

    fn shows(self, order: DateOrder) -> bool {
        self.cases[order as usize].witnesses.count > 0
    }

    pub(crate) fn any(self) -> bool {
        self.shows(DateOrder::DayFirst) || self.shows(DateOrder::MonthFirst)
    }

    /// The one order that is shown, however rarely. A column's own values count first, then those of the whole file.
    pub(crate) fn shown(self, file: Self) -> Option<DateOrder> {
        let seen = if self.any() { self } else { file };
        match (seen.shows(DateOrder::DayFirst), seen.shows(DateOrder::MonthFirst)) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// The first date that shows the order, if there are too few of them to decide the column's ambiguous ones.
    pub(crate) fn stray(self, file: Self) -> Option<Witness> {
        let order = self.shown(file)? as usize;
        let (own, file) = (self.cases[order], file.cases[order]);
        own.witnesses.too_few(file.witnesses, self.ambiguous).filter(|_| !own.runs_into(own.shown.or(file.shown)))
    }
}

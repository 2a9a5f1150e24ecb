//! Tells from the top of a CSV file what separates its fields and where its table starts.
//!
//! The sniffing crates always give an answer. A load must know when two answers are equally good, and refuse.

use std::cmp::Reverse;

use siltstone_rules::{Result, StructType};

use super::fields::Dialect;
use crate::errors::{self, excerpt};
use crate::options::ReadOptions;
use crate::text::TextWindow;
use crate::values::number::DecimalMark;
use crate::values::time;

const SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];
/// What a file of one column is split by.
pub(super) const NO_SEPARATOR: &str = "\u{1f}";
const SAMPLE_ROWS: usize = 200;
const MAX_TITLE_ROWS: usize = 20;

pub(super) struct Detected {
    pub(super) dialect: Dialect,
    /// The line of the header, or of the first row if there is none.
    pub(super) first_line: u64,
    /// Whether the writer quoted every field, so that `""` is all it had for NULL.
    pub(super) quotes_all: bool,
}

struct Row {
    line: u64,
    text: String,
    cells: Vec<String>,
    is_well_quoted: bool,
    is_all_quoted: bool,
    /// Whether a separator has a space after it, and whether all could be meant to.
    is_padded: bool,
    allows_padding: bool,
    follows_blank: bool,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn has_values(&self) -> bool {
        self.cells.iter().any(|cell| looks_like_value(cell))
    }

    /// How many of the table's columns it names.
    fn names(&self, table: Option<&StructType>) -> usize {
        self.cells.iter().filter(|cell| table.is_some_and(|table| table.field(cell).is_some())).count()
    }
}

/// Whether a cell is a number or a date, and so hardly a column's name. Years often are names.
fn looks_like_value(cell: &str) -> bool {
    let is_number = [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.normalize(cell).is_some());
    (is_number && !is_year(cell)) || time::read(cell).is_some()
}

fn is_year(cell: &str) -> bool {
    cell.len() == 4 && cell.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year))
}

/// The sample as one separator splits it.
struct Candidate {
    dialect: Dialect,
    titles: Vec<Row>,
    /// Whether the first title could be the header just as well.
    is_doubtful: bool,
    rows: Vec<Row>,
}

impl Candidate {
    fn width(&self) -> usize {
        self.rows.first().map_or(0, |header| header.cells.len())
    }

    fn is_plausible(&self) -> bool {
        let splits = self.rows.iter().filter(|row| row.cells.len() > 1).count();
        self.width() > 1 && splits * 2 >= self.rows.len()
    }

    /// Greater is likelier. No column's name holds a tab.
    fn rank(&self) -> (usize, Reverse<usize>, bool, usize) {
        let regular = self.rows.iter().filter(|row| row.is_well_quoted && row.cells.len() == self.width()).count();
        let is_tabbed = self.dialect.separator == "\t";
        (regular * 10 / self.rows.len().max(1), Reverse(self.titles.len()), is_tabbed, self.width())
    }
}

pub(super) fn detect(
    window: &mut TextWindow,
    mut dialect: Dialect,
    options: &ReadOptions,
    table: Option<&StructType>,
) -> Result<Detected> {
    window.skip_to_line(options.csv.skip_rows.unwrap_or(0) + 1)?;
    let hinted = take_excel_hint(window)?;
    while !window.is_complete() && window.rest().matches(['\n', '\r']).nth(4).is_none() && window.has_room() {
        window.extend()?;
    }
    let candidate = |separator: &str| {
        let dialect = Dialect { separator: separator.to_owned(), trim_start: true, ..dialect.clone() };
        let mut rows = sample(window, &dialect);
        let may_have_title = options.csv.skip_rows.is_none() && options.csv.header != Some(false);
        let (titles, is_doubtful) = if may_have_title { count_titles(&rows, separator, table) } else { (0, false) };
        Candidate { dialect, titles: rows.drain(..titles).collect(), is_doubtful, rows }
    };
    let chosen = match options.csv.separator.as_ref().or(hinted.as_ref()) {
        Some(separator) => candidate(separator),
        None => {
            let is_tsv = window.name().rsplit('.').take(2).any(|extension| extension.eq_ignore_ascii_case("tsv"));
            let best = choose(SEPARATORS.map(candidate), window.name())?;
            // If a separator splits only the first line, the rows below are bad records.
            let splits_header =
                || SEPARATORS.map(candidate).into_iter().find(|one| one.width() > 1 && one.titles.is_empty());
            let best = best.filter(|best| !is_tsv || best.titles.is_empty()).or_else(splits_header);
            best.unwrap_or_else(|| candidate(if is_tsv { "\t" } else { NO_SEPARATOR }))
        }
    };
    if options.csv.header.is_none() {
        ensure_header(&chosen, window.name(), table, options)?;
    }
    if let (Some(title), Some(header)) = (chosen.titles.first(), chosen.rows.first()) {
        let (file, above, text) = (window.name(), header.line - 1, excerpt(&title.text));
        if chosen.is_doubtful {
            let (first, second) = (title.line - 1, excerpt(&header.text));
            return Err(errors::ambiguous(
                format!("{file}, line {}: '{text}' could be the header, or a title above '{second}'", title.line),
                &format!("set the source option skipRows={first} if it is the header, or skipRows={above} for a title"),
            ));
        }
        let count = chosen.titles.len();
        options.warnings.warn(format!("{file}: {count} title line(s) above the header are skipped, from '{text}'"));
    }
    let is_padded =
        chosen.rows.first().is_some_and(|row| row.is_padded) && chosen.rows.iter().all(|row| row.allows_padding);
    let may_start_blank = options.csv.header == Some(false) && chosen.width() == 1;
    dialect.separator = chosen.dialect.separator;
    dialect.trim_start = options.csv.trim_start.unwrap_or(is_padded);
    Ok(Detected {
        dialect,
        first_line: chosen.rows.first().filter(|_| !may_start_blank).map_or(window.line(), |row| row.line),
        quotes_all: !chosen.rows.is_empty() && chosen.rows.iter().all(|row| row.is_all_quoted),
    })
}

/// Excel takes a first line such as `sep=;` as the separator.
fn take_excel_hint(window: &mut TextWindow) -> Result<Option<String>> {
    let line = window.rest().split(['\r', '\n']).next().unwrap_or_default();
    let hint = line.trim_matches('"').strip_prefix("sep=").filter(|hint| hint.len() == 1).map(str::to_owned);
    if hint.is_some() {
        window.skip_to_line(window.line() + 1)?;
    }
    Ok(hint)
}

fn choose(candidates: [Candidate; 4], file: &str) -> Result<Option<Candidate>> {
    let mut plausible: Vec<Candidate> = candidates.into_iter().filter(Candidate::is_plausible).collect();
    plausible.sort_by_key(Candidate::rank);
    if let [.., second, best] = plausible.as_slice()
        && second.rank() == best.rank()
    {
        let (one, other) = (excerpt(&second.dialect.separator), excerpt(&best.dialect.separator));
        let line = best.rows.first().map_or(1, |header| header.line);
        let message = format!("{file}, line {line}: the fields could be separated by '{one}' or by '{other}'");
        return Err(errors::ambiguous(message, &format!("say which with the source option sep={one} or sep={other}")));
    }
    Ok(plausible.pop())
}

fn sample(window: &TextWindow, dialect: &Dialect) -> Vec<Row> {
    let text = window.rest();
    let (mut rows, mut spans, mut at, mut line, mut follows_blank) = (Vec::new(), Vec::new(), 0, window.line(), false);
    while at < text.len() && rows.len() < SAMPLE_ROWS {
        let mut record = &text[at..];
        let mut split = dialect.split(record, &mut spans);
        if split.end == record.len() && !window.is_complete() && !rows.is_empty() {
            break;
        }
        if split.flaw.is_some() {
            record = record.split(['\r', '\n']).next().unwrap_or_default();
            split.end = dialect.split(record, &mut spans).end;
        }
        let record = &record[..split.end];
        let fields = || spans.iter().map(|span| dialect.field(record, *span));
        let row = Row {
            line,
            text: record.to_owned(),
            cells: fields().map(|field| field.text.trim().to_owned()).collect(),
            is_well_quoted: split.flaw.is_none(),
            is_all_quoted: fields().all(|field| field.quoted),
            is_padded: record.contains(&format!("{} ", dialect.separator)),
            allows_padding: spans.iter().skip(1).all(|span| span.allows_padding(record)),
            follows_blank,
        };
        follows_blank = row.filled() == 0;
        if !follows_blank && !dialect.comment.is_some_and(|mark| record.starts_with(mark)) {
            rows.push(row);
        }
        line += 1 + record.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64;
        at += split.end + if text[at + split.end..].starts_with("\r\n") { 2 } else { 1 };
    }
    rows
}

/// How many rows stand above the header, and whether the first of them could be the header instead.
///
/// Titles are narrower than the table. As a header or a row can be too, something more must speak for them.
fn count_titles(rows: &[Row], separator: &str, table: Option<&StructType>) -> (usize, bool) {
    let mut widths: Vec<usize> = rows.iter().map(Row::filled).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    // The header of pandas' index is empty.
    let is_narrow = |row: &&Row| row.filled() + usize::from(row.cells[0].is_empty() && row.filled() > 1) < width;
    let count = rows.iter().take(MAX_TITLE_ROWS).take_while(is_narrow).count();
    let count = if width == 1 { usize::from(rows.get(1).is_some_and(|row| row.follows_blank)) } else { count };
    let named = rows.iter().take(count + 1).map(|row| row.names(table)).enumerate();
    if let Some((at, 1..)) = named.max_by_key(|(at, names)| (*names, Reverse(*at))) {
        return (at, false);
    }
    let (titles @ [first, ..], [header, body @ ..]) = rows.split_at(count) else { return (0, false) };
    let is_most = |test: &dyn Fn(&Row) -> bool| body.iter().filter(|row| test(row)).count() * 2 > body.len();
    if header.has_values() || !is_most(&|row| row.cells.len() == header.cells.len()) {
        return (0, false);
    }
    let are_alone = titles.iter().all(|row| row.filled() == 1);
    let are_short = titles.iter().all(|row| row.cells.len() < header.cells.len());
    let is_set_apart = header.follows_blank && !is_most(&|row| row.follows_blank);
    let (is_phrase, is_wide) = (first.text.trim().contains(' '), width > 2);
    // A file of one column would quote a comma or a tab, but no other separator.
    let could_be_one_column = are_alone && are_short && (header.is_padded || ![",", "\t"].contains(&separator));
    let reads_as_title = if are_short { !could_be_one_column && (is_phrase || is_wide) } else { is_phrase && is_wide };
    let heads_values = is_most(&Row::has_values) && !(could_be_one_column && body.len() < count);
    if width == 1 {
        // The blank row could be a NULL.
        return if heads_values { (count, !is_phrase) } else { (0, false) };
    }
    let are_a_table = count > 1 && titles.iter().all(|row| row.filled() > 1 && row.filled() == first.filled());
    let is_sure = titles.iter().all(|row| row.text.starts_with('#'))
        || !are_a_table && (is_set_apart || heads_values && (are_alone || are_short) || are_alone && reads_as_title);
    if is_sure || is_set_apart || heads_values || are_alone { (count, !is_sure) } else { (0, false) }
}

/// Taking a row of data for the header would lose it.
fn ensure_header(chosen: &Candidate, file: &str, table: Option<&StructType>, options: &ReadOptions) -> Result<()> {
    let Some((first, below)) = chosen.rows.split_first() else { return Ok(()) };
    // Under a SELECT, the files' names need not be the table's.
    let expects_names = options.unselected.is_none() && table.is_some_and(|table| !table.fields.is_empty());
    let is_like_the_rest = has_years_as_values(first, below) || expects_names && !below.iter().any(Row::has_values);
    let names = first.names(table);
    if first.has_values() && names < first.filled() || is_like_the_rest && names == 0 {
        return Err(errors::ambiguous(
            format!("{file}, line {}: '{}' looks like data, not like column names", first.line, excerpt(&first.text)),
            "set the source option header=false if there is no header, or header=true if this is it; \
             skipRows=N says how many lines stand above it",
        ));
    }
    Ok(())
}

/// Several years are names unless years stand below one of them. A single one could be any whole number.
fn has_years_as_values(first: &Row, below: &[Row]) -> bool {
    let years: Vec<usize> = (0..first.cells.len()).filter(|at| is_year(&first.cells[*at])).collect();
    let is_alike =
        |cell: &str| cell.parse::<i64>().is_ok_and(|number| years.len() == 1 || (1500..2200).contains(&number));
    years.iter().any(|at| {
        let cells = below.iter().filter_map(|row| row.cells.get(*at)).filter(|cell| !cell.is_empty());
        cells.clone().filter(|cell| is_alike(cell)).count() * 2 >= cells.count()
    })
}

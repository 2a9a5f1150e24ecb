//! DataFrames as Spark prints them: `show`, a notebook's table, and `printSchema`.

use siltstone::DataFrame;
use siltstone_rules::{DataType, Result, StructType};
use siltstone_spark::{Zone, pretty_texts};
use unicode_width::UnicodeWidthChar;

const NARROWEST_COLUMN: usize = 3;

/// The first rows of a DataFrame, as text.
pub(crate) struct Cells {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    has_more: bool,
    is_truncated: bool,
}

impl Cells {
    /// Values are cut to `truncate` characters, unless that is 0.
    pub async fn of(frame: &DataFrame, count: i32, truncate: i32, zone: Zone) -> Result<Self> {
        let (count, truncate) = (usize::try_from(count).unwrap_or(0), usize::try_from(truncate).unwrap_or(0));
        let mut rows = Vec::new();
        for batch in frame.limit(count + 1)?.collect().await? {
            let first = rows.len();
            rows.resize(first + batch.num_rows(), Vec::new());
            for (values, column) in batch.columns().iter().zip(&frame.schema().fields) {
                let texts = pretty_texts(values, &column.data_type, zone)?;
                rows[first..].iter_mut().zip(texts).for_each(|(row, text)| row.push(cut(escaped(&text), truncate)));
            }
        }
        let has_more = rows.len() > count;
        rows.truncate(count);
        Ok(Self { header: frame.schema().names().map(escaped).collect(), rows, has_more, is_truncated: truncate > 0 })
    }

    pub fn table(&self) -> String {
        let column_width = |at: usize| widest(self.rows.iter().chain([&self.header]).map(|row| &row[at]));
        let widths: Vec<_> = (0..self.header.len()).map(column_width).collect();
        let rule = format!("+{}+\n", widths.iter().map(|width| "-".repeat(*width)).collect::<Vec<_>>().join("+"));
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, width)| padded(cell, *width, self.is_truncated));
            format!("|{}|\n", cells.collect::<Vec<_>>().join("|"))
        };
        let rows: String = self.rows.iter().map(line).collect();
        format!("{rule}{}{rule}{rows}{rule}{}", line(&self.header), self.footer())
    }

    pub fn records(&self) -> String {
        if self.rows.is_empty() && !self.has_more {
            return "(0 rows)".to_owned();
        }
        let (names, values) = (widest(self.header.iter()), widest(self.rows.iter().flatten()));
        let record = |(number, row): (usize, &Vec<String>)| {
            let line = |(name, value): (&String, &String)| {
                format!(" {} | {} \n", padded(name, names, false), padded(value, values, false))
            };
            let (title, width) = (format!("-RECORD {number}"), names + values + 5);
            format!("{title:-<width$}\n{}", self.header.iter().zip(row).map(line).collect::<String>())
        };
        self.rows.iter().enumerate().map(record).collect::<String>() + &self.footer()
    }

    pub fn html(&self) -> String {
        let line = |row: &Vec<String>, tag: &str| {
            let text = |cell: &String| {
                cell.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
            };
            format!(
                "<tr>{}</tr>\n",
                row.iter().map(|cell| format!("<{tag}>{}</{tag}>", text(cell))).collect::<String>()
            )
        };
        let rows: String = self.rows.iter().map(|row| line(row, "td")).collect();
        let footer = if self.has_more { self.footer() + "\n" } else { String::new() };
        format!("<table border='1'>\n{}{rows}</table>\n{footer}", line(&self.header, "th"))
    }

    fn footer(&self) -> String {
        match (self.has_more, self.rows.len()) {
            (false, _) => String::new(),
            (true, 1) => "only showing top 1 row".to_owned(),
            (true, count) => format!("only showing top {count} rows"),
        }
    }
}

/// Spark escapes the first few. The rest could steer a terminal.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '\u{7}' => "\\a".to_owned(),
        '\u{8}' => "\\b".to_owned(),
        '\u{b}' => "\\v".to_owned(),
        '\u{c}' => "\\f".to_owned(),
        control if control.is_control() => control.escape_default().to_string(),
        plain => plain.to_string(),
    };
    if text.contains(char::is_control) { text.chars().map(escape).collect() } else { text.to_owned() }
}

fn cut(text: String, longest: usize) -> String {
    match longest {
        _ if longest == 0 || text.chars().count() <= longest => text,
        ..4 => text.chars().take(longest).collect(),
        _ => text.chars().take(longest - 3).chain("...".chars()).collect(),
    }
}

fn width(text: &str) -> usize {
    text.chars().map(|character| character.width().unwrap_or(1).max(1)).sum()
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| width(text)).fold(NARROWEST_COLUMN, usize::max)
}

fn padded(text: &str, to: usize, is_right_aligned: bool) -> String {
    let padding = " ".repeat(to - width(text));
    if is_right_aligned { padding + text } else { format!("{text}{padding}") }
}

/// Down to so many levels.
pub(crate) fn tree(schema: &StructType, levels: usize) -> String {
    let mut text = "root\n".to_owned();
    branches(&DataType::Struct(schema.clone()), " |", levels, &mut text);
    text
}

fn branches(parent: &DataType, indent: &str, levels: usize, text: &mut String) {
    let Some(below) = levels.checked_sub(1) else { return };
    let mut branch = |name: &str, child: &DataType, note: String| {
        *text += &format!("{indent}-- {}: {}{note}\n", escaped(name), child.type_name());
        branches(child, &format!("{indent}    |"), below, text);
    };
    match parent {
        DataType::Struct(inner) => {
            inner
                .fields
                .iter()
                .for_each(|it| branch(&it.name, &it.data_type, format!(" (nullable = {})", it.nullable)));
        }
        DataType::Array { element, contains_null } => {
            branch("element", element, format!(" (containsNull = {contains_null})"));
        }
        DataType::Map { key, value, value_contains_null } => {
            branch("key", key, String::new());
            branch("value", value, format!(" (valueContainsNull = {value_contains_null})"));
        }
        _ => {}
    }
}

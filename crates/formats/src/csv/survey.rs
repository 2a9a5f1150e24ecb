//! Reads a whole CSV file for its layout and for what its columns hold.

use siltstone_rules::{Result, StructType};

use super::evidence::{Evidence, Proofs};
use super::{CsvLayout, CsvRecord, unnamed};
use crate::errors::{self, BadRecord, excerpt};
use crate::options::{BadRecords, Profile, ReadOptions};
use crate::shape::Fields;
use crate::text::TextWindow;
use crate::{Input, rows};

pub(crate) fn survey(
    input: &dyn Input,
    options: &ReadOptions,
    table: Option<&StructType>,
) -> Result<(Fields, CsvLayout)> {
    let (file, is_load) = (input.name(), options.profile == Profile::Load);
    let (mut layout, mut records) = CsvLayout::read(TextWindow::open(input, options)?, options, table)?;
    let (separator, width) = (layout.dialect.separator.clone(), layout.required_width);
    // Many programs write tabs and pipes without any quoting.
    let may_lack_quoting = is_load && options.csv.quote.is_none() && ["\t", "|"].contains(&separator.as_str());
    let (mut columns, mut blank_rows, mut has_flaws) = (vec![Evidence::default(); layout.names.len()], 0, false);
    while (is_load || options.infers_types)
        && let Some(record) = records.next()?
    {
        if layout.is_blank(&record, options) {
            blank_rows += 1;
            continue;
        }
        if may_lack_quoting && record.problem.is_some() && !std::mem::replace(&mut has_flaws, true) {
            let mut unquoted = layout.clone();
            unquoted.dialect.quote = None;
            if is_unquoted(&unquoted, input, options)? {
                (columns, blank_rows) = (vec![Evidence::default(); columns.len()], 0);
                (records, layout) = (unquoted.rows(TextWindow::open(input, options)?)?, unquoted);
                continue;
            }
        }
        if may_lack_quoting && could_be_rows(&record, &separator, width) {
            return Err(errors::ambiguous(
                format!(
                    "{file}, line {}: a quote could be plain text, or make one value of the next rows",
                    record.line
                ),
                "set the source option quote= (nothing) if quotes are plain characters, or quote=\" if they enclose values",
            ));
        }
        match CsvLayout::problem(&record, width).filter(|_| is_load) {
            Some(problem) if options.bad_records == BadRecords::Fail => {
                return Err(rows::refusal(&BadRecord::unparsed(file, record.line, &problem, record.text), options));
            }
            Some(_) => continue,
            // A record that is too long may have its values in the wrong columns.
            None if is_load && record.fields().skip(columns.len()).any(|field| !field.text.trim().is_empty()) => {
                continue;
            }
            None => {}
        }
        for (column, field) in columns.iter_mut().zip(record.fields()) {
            if let Some(text) = layout.value(field, options) {
                column.observe(&text, record.line, options);
            }
        }
    }
    if blank_rows > 0 {
        let advice = "the source option skipBlankRows=false keeps them as NULLs";
        options.warnings.warn(format!("{file}: {blank_rows} blank row(s) are skipped; {advice}"));
    }
    let known = |name: &str| table.and_then(|table| table.field(name));
    let typed =
        layout.names.iter().zip(&columns).filter(|(name, _)| known(name).is_none_or(|own| !own.data_type.is_string()));
    let (proofs, mut fields) =
        (typed.fold(Proofs::default(), |all, (_, column)| all.with(column, &separator)), Fields::default());
    for (position, (name, column)) in layout.names.iter().zip(&columns).enumerate() {
        let notation = column.notation(proofs, &separator, known(name).is_some(), options);
        let shape = column.shape(notation, proofs, options, |reason| {
            if is_load && known(name).is_none() {
                options.warnings.warn(format!("{file}: column {} becomes text because {reason}", excerpt(name)));
            }
        });
        layout.notations.push(notation);
        if !(is_load && layout.has_header && column.values == 0 && *name == unnamed(position)) {
            fields.add(name, shape);
        }
    }
    Ok((fields, layout))
}

/// Whether a record of several lines starts with a whole row and holds another, if quotes mean nothing.
fn could_be_rows(record: &CsvRecord<'_>, separator: &str, width: usize) -> bool {
    let mut are_rows = record.text.split(['\r', '\n']).map(|line| line.split(separator).count() >= width);
    record.text.contains('"') && are_rows.next() == Some(true) && are_rows.any(|is_row| is_row)
}

/// Whether every line is a row under a layout without quoting, and none looks as if it had some.
fn is_unquoted(layout: &CsvLayout, input: &dyn Input, options: &ReadOptions) -> Result<bool> {
    let mut records = layout.rows(TextWindow::open(input, options)?)?;
    let is_quoted = |text: &str| text.len() > 1 && text.starts_with('"') && text.ends_with('"');
    while let Some(record) = records.next()? {
        let is_row = record.fields().len() == layout.names.len() || layout.is_blank(&record, options);
        if !is_row || record.fields().any(|field| is_quoted(&field.text)) {
            return Ok(false);
        }
    }
    Ok(true)
}

//! Reads a whole CSV file for its layout and for what its columns hold.

use siltstone_rules::{Result, StructType};

use super::evidence::Proofs;
use super::tally::Tally;
use super::{CsvLayout, CsvRecords, unnamed};
use crate::Input;
use crate::ahead::{Ahead, Sharing};
use crate::errors::excerpt;
use crate::options::{Profile, ReadOptions};
use crate::shape::Fields;
use crate::text::TextWindow;

pub(crate) fn survey(
    input: &dyn Input,
    options: &ReadOptions,
    table: Option<&StructType>,
    sharing: Sharing,
) -> Result<(Fields, CsvLayout)> {
    let (file, is_load) = (input.name(), options.profile == Profile::Load);
    let (mut layout, records) = CsvLayout::read(TextWindow::open(input, options)?, options, table)?;
    let Tally { columns, blank_rows } = match is_load || options.infers_types {
        true => tally(input, records, &mut layout, options, sharing)?,
        false => Tally::new(&layout),
    };
    let separator = layout.dialect.separator.clone();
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

/// Goes through all records. If the file turns out to have no quoting, it changes the layout and starts again.
fn tally(
    input: &dyn Input,
    mut records: CsvRecords,
    layout: &mut CsvLayout,
    options: &ReadOptions,
    sharing: Sharing,
) -> Result<Tally> {
    let (file, own_layout, own_options) = (input.name().to_owned(), layout.clone(), options.clone());
    let of_piece = move |piece: &mut CsvRecords| Tally::of_piece(piece, &file, &own_layout, &own_options);
    let (mut all, mut ahead) = (Tally::new(layout), Ahead::new(sharing, of_piece));
    let mut is_in_doubt = layout.may_lack_quoting(options);
    loop {
        if let Some(piece) = ahead.take(&mut records, |_| true) {
            all.merge(piece);
        } else if !all.observe_run(&mut records, layout, options) {
            let Some(record) = records.next()? else { return Ok(all) };
            if record.problem.is_some() && !layout.is_blank(&record, options) && std::mem::take(&mut is_in_doubt) {
                let mut unquoted = layout.clone();
                unquoted.dialect.quote = None;
                if is_unquoted(&unquoted, input, options)? {
                    *layout = unquoted;
                    let records = layout.rows(TextWindow::open(input, options)?)?;
                    return tally(input, records, layout, options, sharing);
                }
            }
            all.observe(&record, input.name(), layout, options)?;
        }
    }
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

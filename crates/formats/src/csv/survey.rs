//! Reads a whole CSV file for its layout and for what its columns hold.

use std::sync::Arc;

use siltstone_rules::{Class, Error, Result, StructType};

use super::evidence::{Evidence, Proofs};
use super::tally::Tally;
use super::{CsvLayout, CsvRecords, Placement, unnamed};
use crate::Input;
use crate::ahead::{Ahead, Records, Sharing};
use crate::draft::{Allowance, Draft, Guess};
use crate::errors::excerpt;
use crate::options::{Profile, ReadOptions};
use crate::shape::Fields;
use crate::text::TextWindow;
use crate::values::Notation;

pub(crate) fn survey(
    input: &dyn Input,
    options: &ReadOptions,
    table: Option<&StructType>,
    sharing: Sharing,
    allowance: Option<Allowance>,
) -> Result<(Fields, CsvLayout, Draft)> {
    let (file, is_load) = (input.name(), options.profile == Profile::Load);
    let (mut layout, mut records) = CsvLayout::read(TextWindow::open(input, options)?, options, table)?;
    let Tally { columns, blank_rows, draft, .. } = if is_load || options.infers_types {
        let start =
            allowance.and_then(|allowance| Start::of(records.head(sharing)?, file, &layout, options, allowance));
        tally(input, records, &mut layout, options, sharing, start)?
    } else {
        Tally::new(&layout)
    };
    if blank_rows > 0 {
        let advice = "the source option skipBlankRows=false keeps them as NULLs";
        options.warnings.warn(format!("{file}: {blank_rows} blank row(s) are skipped; {advice}"));
    }
    let (fields, notations) = conclude(&columns, file, &layout, options, table);
    if !is_load && fields.iter().count() < layout.names.len() {
        let message = format!("{file}: the name that a repeated or nameless column would get is another column's");
        return Err(Error::new(Class::COLUMN_ALREADY_EXISTS, message)
            .with_help("give each column its own name in the header, or give the reader a schema"));
    }
    layout.notations = notations;
    Ok((fields, layout, draft))
}

/// Each column's shape, and how it spells its values.
fn conclude(
    columns: &[Evidence],
    file: &str,
    layout: &CsvLayout,
    options: &ReadOptions,
    table: Option<&StructType>,
) -> (Fields, Vec<Notation>) {
    let (separator, is_load) = (layout.dialect.separator.as_str(), options.profile == Profile::Load);
    let mut notations = Vec::new();
    let known = |name: &str| table.and_then(|table| table.field(name));
    let typed =
        layout.names.iter().zip(columns).filter(|(name, _)| known(name).is_none_or(|own| !own.data_type.is_string()));
    let (proofs, mut fields) =
        (typed.fold(Proofs::default(), |all, (_, column)| all.with(column, separator)), Fields::default());
    for (position, (name, column)) in layout.names.iter().zip(columns).enumerate() {
        let notation = column.notation(proofs, separator, known(name).is_some(), options);
        let shape = column.shape(notation, proofs, options, |reason| {
            if is_load && known(name).is_none() {
                options.warnings.warn(format!("{file}: column {} becomes text because {reason}", excerpt(name)));
            }
        });
        notations.push(column.without_strays(notation, proofs, separator, options.notation));
        if !(is_load && layout.has_header && column.values == 0 && *name == unnamed(position)) {
            fields.add(name, shape);
        }
    }
    (fields, notations)
}

/// What the first records have shown, and the draft that follows from it.
struct Start {
    columns: Vec<Evidence>,
    guess: Arc<Guess>,
    placement: Arc<Placement>,
}

impl Start {
    fn of(
        mut head: CsvRecords,
        file: &str,
        layout: &CsvLayout,
        options: &ReadOptions,
        allowance: Allowance,
    ) -> Option<Self> {
        let columns = Tally::new(layout).observe_piece(&mut head, file, layout, options).ok()?.columns;
        let guess = Guess::new(file, &conclude(&columns, file, layout, options, None).0, options, allowance);
        let draft = Draft::new(Some(&guess), 0);
        let placement = Placement::new(layout.clone(), &draft.rows()?.members, None, file, options).ok()?;
        // A header can name the column of corrupt records, which takes no field.
        (placement.width() == columns.len()).then(|| Self { columns, guess, placement: Arc::new(placement) })
    }
}

/// Goes through all records. If the file turns out to have no quoting, it changes the layout and starts again.
fn tally(
    input: &dyn Input,
    mut records: CsvRecords,
    layout: &mut CsvLayout,
    options: &ReadOptions,
    sharing: Sharing,
    start: Option<Start>,
) -> Result<Tally> {
    let (mut all, mut guess, mut placement) = (Tally::new(layout), None, None);
    if let Some(start) = start {
        (all.columns, guess, placement) = (start.columns, Some(start.guess), Some(start.placement));
    }
    let mut all = all.drafting(Draft::new(guess.as_ref(), 0), placement.clone());
    let (file, own_layout, own_options) = (input.name().to_owned(), layout.clone(), options.clone());
    let mut ahead = Ahead::new(sharing, move |piece: &mut CsvRecords| {
        let draft = Draft::new(guess.as_ref(), piece.between_records().rest().len());
        let tally = Tally::new(&own_layout).drafting(draft, placement.clone());
        tally.observe_piece(piece, &file, &own_layout, &own_options)
    });
    let mut is_in_doubt = layout.may_lack_quoting(options);
    loop {
        all.draft.compare(|| conclude(&all.columns, input.name(), layout, options, None).0);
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
                    return tally(input, records, layout, options, sharing, None);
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

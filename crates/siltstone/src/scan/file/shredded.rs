//! Puts together the variants that a file holds shredded: partly as typed columns, and the rest in their encoding.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray};
use arrow::compute::{cast, is_null, nullif};
use arrow::datatypes::DataType as Arrow;
use arrow::error::ArrowError;
use parquet_variant_compute::{VariantArray, unshred_variant};
use siltstone_log::arrow_types::variant_fields;
use siltstone_rules::{Class, Error, Result};

/// The same variants in the canonical type.
pub(super) fn whole_variants(stored: &ArrayRef) -> Result<ArrayRef> {
    // The library panics on a typed field whose name the variant's dictionary lacks.
    let outcome = catch_unwind(AssertUnwindSafe(|| unshred(stored)));
    let cause = match outcome {
        Ok(Ok(whole)) => return Ok(whole),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its parts do not fit together".to_owned(),
    };
    Err(Error::new(Class::MALFORMED_VARIANT, format!("a shredded variant cannot be read: {cause}"))
        .with_help("write the file's rows again, without variant shredding"))
}

fn unshred(stored: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let whole = unshred_variant(&VariantArray::try_new(stored.as_ref())?)?.into_inner();
    let (fields, absent) = (variant_fields(), is_null(stored.as_ref())?);
    let part = |name: &str| {
        let part = whole.column_by_name(name).ok_or_else(|| ArrowError::SchemaError(format!("it has no {name}")))?;
        nullif(cast(part, &Arrow::Binary)?.as_ref(), &absent)
    };
    let parts = fields.iter().map(|field| part(field.name())).collect::<Result<Vec<_>, ArrowError>>()?;
    Ok(Arc::new(StructArray::try_new(fields, parts, stored.nulls().cloned())?))
}

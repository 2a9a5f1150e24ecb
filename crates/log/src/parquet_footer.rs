//! What a Parquet footer needs so that the library, and Spark, read the file's rows as they are.

use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

/// Spark takes a file's calendar from the version under this key.
pub const SPARK_VERSION_KEY: &str = "org.apache.spark.version";

/// Says that dates are Gregorian throughout. Without it Spark refuses or moves those before 1582, by a setting.
pub fn calendar_note() -> Vec<KeyValue> {
    vec![KeyValue::new(SPARK_VERSION_KEY.to_owned(), "4.1.1".to_owned())]
}

/// The footer with the count of rows that its row groups have, and with lists in a layout that the library reads.
pub fn readable(footer: ParquetMetaData) -> Result<ParquetMetaData, ParquetError> {
    let damaged = |what: &str| ParquetError::General(format!("its footer {what}"));
    if footer.row_groups().iter().any(has_negative_size) {
        return Err(damaged("holds a negative size"));
    }
    if footer.row_groups().iter().any(hides_rows) {
        return Err(damaged("counts fewer rows in a row group than its columns hold"));
    }
    let rows = footer.row_groups().iter().try_fold(0_i64, |sum, group| sum.checked_add(group.num_rows()));
    let (file, rows) = (footer.file_metadata(), rows.ok_or_else(|| damaged("counts too many rows"))?);
    let schema = with_three_level_lists(&file.schema_descr().root_schema_ptr())?;
    if rows == file.num_rows() && schema.is_none() {
        return Ok(footer);
    }
    let file = FileMetaData::new(
        file.version(),
        rows,
        file.created_by().map(str::to_owned),
        file.key_value_metadata().cloned(),
        schema.map_or_else(|| file.schema_descr_ptr(), |schema| Arc::new(SchemaDescriptor::new(schema))),
        file.column_orders().cloned(),
    );
    Ok(ParquetMetaData::new(file, footer.into_builder().take_row_groups()))
}

/// The library asserts these, and a damaged file must not bring the process down.
fn has_negative_size(group: &RowGroupMetaData) -> bool {
    group.num_rows() < 0
        || group.columns().iter().any(|chunk| {
            chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) < 0 || chunk.compressed_size() < 0
        })
}

/// A column that is in no list has one value, or NULL, for each row.
fn hides_rows(group: &RowGroupMetaData) -> bool {
    let mut chunks =
        group.columns().iter().filter(|chunk| group.num_rows() == 0 || chunk.column_descr().max_rep_level() == 0);
    chunks.any(|chunk| chunk.num_values() > group.num_rows())
}

/// Old writers repeat a list's element itself, which the library refuses where that is a list or a map. A repeated
/// group around a required element has the same levels, and so describes the same pages. Nothing if there is none.
fn with_three_level_lists(kind: &TypePtr) -> Result<Option<TypePtr>, ParquetError> {
    let Type::GroupType { basic_info, fields } = &**kind else { return Ok(None) };
    let changed = fields.iter().map(with_three_level_lists).collect::<Result<Vec<_>, _>>()?;
    let is_repeated = |kind: &Type| {
        let info = kind.get_basic_info();
        info.has_repetition() && info.repetition() == Repetition::REPEATED
    };
    let is_repeated_element = is_repeated(kind)
        && matches!(basic_info.converted_type(), ConvertedType::LIST | ConvertedType::MAP)
        && matches!(&fields[..], [only] if is_repeated(only));
    if !is_repeated_element && changed.iter().all(Option::is_none) {
        return Ok(None);
    }
    let fields = changed.into_iter().zip(fields).map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect();
    if !is_repeated_element {
        return Ok(Some(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields })));
    }
    let element = Type::group_type_builder("element")
        .with_repetition(Repetition::REQUIRED)
        .with_converted_type(basic_info.converted_type())
        .with_fields(fields);
    let list = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
    Ok(Some(Arc::new(list.with_fields(vec![Arc::new(element.build()?)]).build()?)))
}

#[cfg(test)]
mod tests {
    use parquet::arrow::parquet_to_arrow_schema;
    use parquet::schema::parser::parse_message_type;

    use super::*;
    use crate::arrow_types::from_arrow_schema;

    #[test]
    fn lists_and_maps_in_two_level_lists_keep_their_levels() {
        let old = "message m {
            optional group maps (LIST) { repeated group array (MAP) {
                repeated group key_value { required binary key (UTF8); optional int32 value; } } }
            optional group lists (LIST) { repeated group array (LIST) {
                repeated group array (LIST) { repeated int32 array; } } }
        }";
        let old = Arc::new(parse_message_type(old).unwrap());
        let new = SchemaDescriptor::new(with_three_level_lists(&old).unwrap().unwrap());
        let levels = |schema: &SchemaDescriptor| {
            schema.columns().iter().map(|leaf| (leaf.max_def_level(), leaf.max_rep_level())).collect::<Vec<_>>()
        };
        assert_eq!(levels(&new), levels(&SchemaDescriptor::new(old)));
        let columns = from_arrow_schema(&parquet_to_arrow_schema(&new, None).unwrap()).unwrap();
        assert_eq!(columns.to_string(), "maps ARRAY<MAP<STRING, INT>>, lists ARRAY<ARRAY<ARRAY<INT>>>");
    }
}

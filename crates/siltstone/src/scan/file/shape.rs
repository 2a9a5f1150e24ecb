//! Decides, from a file's schema, which of its leaves to read and how they make up each column of the table.

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType as Arrow, TimeUnit};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use siltstone_log::arrow_types::from_arrow_type;
use siltstone_log::storage::FileRef;
use siltstone_rules::names::fold;
use siltstone_rules::widening::can_widen;
use siltstone_rules::{Class, ColumnPath, DataType, Error, MappingMode, Result, StructField};

use super::calendar::{Calendars, Rebase};
use super::convert;
use super::fields::{Siblings, Stored, leaf_count};
use super::group::StoredRows;
use crate::scan::layout::Layout;

/// A top-level column to look for.
pub(super) enum Wanted<'a> {
    Column(&'a StructField),
    /// A BIGINT column outside the schema, which goes by its name under any column mapping.
    Hidden(&'a str),
}

/// How a stored value becomes a value of the table's type.
#[derive(Debug)]
pub(super) enum Shape {
    /// Nothing of it is kept.
    Void,
    Leaf(Option<Rebase>),
    /// Nanoseconds in a plain file, where no table's type says that microseconds are meant.
    Nanoseconds,
    /// One entry for each field of the table's struct.
    Struct(Vec<Option<Child>>),
    ShreddedVariant,
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
}

#[derive(Debug)]
pub(super) struct Child {
    /// Among the siblings that are read.
    pub position: usize,
    pub shape: Shape,
}

#[derive(Debug)]
pub(super) struct Projection {
    /// The file's leaf columns that are read, in its order.
    pub leaves: Vec<usize>,
    columns: Vec<Option<Child>>,
}

impl Projection {
    pub fn new(
        wanted: &[Option<Wanted>],
        stored: &ArrowReaderMetadata,
        layout: &Layout,
        file: &FileRef,
    ) -> Result<Self> {
        let siblings = Siblings::new(stored.schema().fields(), 0);
        if layout.mapping == MappingMode::Id && !siblings.have_ids() {
            let message = format!("the table finds its columns by id, and {file} has no field ids");
            return Err(Error::new(Class::FAILED_READ_FILE__NO_HINT, message)
                .with_help("write the file's rows again with a writer that supports column mapping by id"));
        }
        let calendars = Calendars::of(stored.metadata(), &layout.time_zone);
        let mut matcher = Matcher { layout, file, calendars, leaves: Vec::new() };
        let mut columns = Vec::with_capacity(wanted.len());
        for column in wanted {
            columns.push(match column {
                Some(Wanted::Column(field)) => matcher.field(field, &siblings, &ColumnPath::default())?,
                Some(Wanted::Hidden(name)) => {
                    matcher.field(&StructField::new(*name, DataType::Long), &siblings, &ColumnPath::default())?
                }
                None => None,
            });
        }
        matcher.leaves.sort_unstable();
        matcher.leaves.dedup();
        Ok(Self { leaves: matcher.leaves, columns: numbered(columns) })
    }

    /// The place among the stored columns that are read of the one that holds the wanted column at `output`.
    pub fn position(&self, output: usize) -> Option<usize> {
        Some(self.columns.get(output)?.as_ref()?.position)
    }

    /// The wanted column at `output`, once its stored column is decoded.
    pub fn column(&self, output: usize, stored: &StoredRows, data_type: &DataType) -> Result<ArrayRef> {
        let child = self.columns.get(output).and_then(Option::as_ref);
        convert::column(child, &stored.columns, data_type, stored.rows.len())
    }
}

/// A shape, and the first leaf of the stored field that it reads.
type FoundField = (usize, Shape);

/// The reader returns the fields in the file's order, and only those that are read.
fn numbered(found: Vec<Option<FoundField>>) -> Vec<Option<Child>> {
    let mut order: Vec<usize> = found.iter().flatten().map(|(first_leaf, _)| *first_leaf).collect();
    order.sort_unstable();
    order.dedup();
    let child = |(first_leaf, shape)| Child { position: order.partition_point(|other| *other < first_leaf), shape };
    found.into_iter().map(|found| found.map(child)).collect()
}

struct Matcher<'a> {
    layout: &'a Layout,
    file: &'a FileRef,
    calendars: Calendars<'a>,
    leaves: Vec<usize>,
}

impl Matcher<'_> {
    fn field(&mut self, field: &StructField, siblings: &Siblings, parent: &ColumnPath) -> Result<Option<FoundField>> {
        if field.data_type == DataType::Null {
            return Ok(None);
        }
        let stored = siblings.find(field, self.layout.mapping).map_err(|error| error.context(self.file))?;
        let Some(stored) = stored else { return Ok(None) };
        Ok(Some((stored.first_leaf, self.shape(&field.data_type, stored, &parent.child(&field.name))?)))
    }

    fn shape(&mut self, wanted: &DataType, stored: Stored, path: &ColumnPath) -> Result<Shape> {
        let first_leaf = stored.first_leaf;
        match (wanted, stored.field.data_type()) {
            (DataType::Null, _) | (_, Arrow::Null) => {
                self.read_whole(stored);
                Ok(Shape::Void)
            }
            (DataType::Struct(wanted), Arrow::Struct(fields)) => {
                self.structure(&wanted.fields, &Siblings::new(fields, first_leaf), path)
            }
            (DataType::Variant, Arrow::Struct(fields)) if fields.find("typed_value").is_some() => {
                self.read_whole(stored);
                Ok(Shape::ShreddedVariant)
            }
            (DataType::Variant, Arrow::Struct(fields)) if fields.find("metadata").is_some() => {
                self.structure(&convert::variant_parts(), &Siblings::new(fields, first_leaf), path)
            }
            (DataType::Array { element, .. }, Arrow::List(field)) => {
                Ok(Shape::List(Box::new(self.shape(element, Stored { field, first_leaf }, &path.child("element"))?)))
            }
            (DataType::Map { key, value, .. }, Arrow::Map(entries, _)) => {
                let Arrow::Struct(pair) = entries.data_type() else { return Err(self.clash(wanted, stored, path)) };
                let [keys, values] = Siblings::new(pair, first_leaf).all[..] else {
                    return Err(self.clash(wanted, stored, path));
                };
                let keys = self.shape(key, keys, &path.child("key"))?;
                Ok(Shape::Map(Box::new(keys), Box::new(self.shape(value, values, &path.child("value"))?)))
            }
            (_, stored_type) if can_read_as(stored_type, wanted) => {
                self.leaves.push(first_leaf);
                if matches!(stored_type, Arrow::Timestamp(TimeUnit::Nanosecond, _))
                    && self.layout.table_folder.is_none()
                {
                    return Ok(Shape::Nanoseconds);
                }
                Ok(Shape::Leaf(self.calendars.rebase(first_leaf, stored_type)))
            }
            _ => Err(self.clash(wanted, stored, path)),
        }
    }

    fn structure(&mut self, wanted: &[StructField], siblings: &Siblings, path: &ColumnPath) -> Result<Shape> {
        let found: Vec<_> = wanted.iter().map(|field| self.field(field, siblings, path)).collect::<Result<_>>()?;
        // Only a field inside a struct tells whether the struct is NULL.
        if let Some(any) = siblings.all.first().filter(|_| found.iter().all(Option::is_none)) {
            self.read_whole(*any);
        }
        Ok(Shape::Struct(numbered(found)))
    }

    fn read_whole(&mut self, stored: Stored) {
        self.leaves.extend(stored.first_leaf..stored.first_leaf + leaf_count(stored.field.data_type()));
    }

    fn clash(&self, wanted: &DataType, stored: Stored, path: &ColumnPath) -> Error {
        let stored = stored.field.data_type();
        let stored = from_arrow_type(stored).map_or_else(|_| stored.to_string(), |stored| stored.to_string());
        let origin = path.parts().first().and_then(|column| self.layout.type_origins.get(&fold(column)));
        let (origin, help) = match origin {
            Some(file) => (file.as_str(), "leave the column out, or read the files apart and cast it"),
            None => ("the table's schema", "write the file's rows again with the table's types"),
        };
        let message = format!("column {path} is {stored} in {}, but {wanted} in {origin}", self.file);
        Error::new(Class::FAILED_READ_FILE__PARQUET_COLUMN_DATA_TYPE_MISMATCH, message).with_help(help)
    }
}

/// Whether stored values can be given this type without a change of meaning. One that does not fit fails the read.
pub(super) fn can_read_as(stored: &Arrow, wanted: &DataType) -> bool {
    use DataType::{Binary, Byte, Decimal, Integer, Short, String, Timestamp, TimestampNtz};
    let Ok(stored) = from_arrow_type(stored) else { return false };
    match (&stored, wanted) {
        _ if stored.is_nested() || stored == DataType::Variant => false,
        // Parquet holds all of these as 32-bit integers, and not every writer notes the width.
        (Byte | Short | Integer, Byte | Short | Integer) => true,
        (String | Binary, _) => wanted.is_string() || *wanted == Binary,
        (Timestamp | TimestampNtz, Timestamp | TimestampNtz) => true,
        (Decimal { scale: stored, .. }, Decimal { scale: wanted, .. }) => stored <= wanted,
        _ => stored == *wanted || can_widen(&stored, wanted),
    }
}

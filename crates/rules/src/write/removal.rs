//! Which of a table's rows a write replaces.

use super::{Matching, WriteRequest, assign, overwrites_schema};
use crate::Class;
use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::names::{ColumnPath, did_you_mean, quote};
use crate::options::Options;
use crate::types::StructField;

/// Which of the table's rows a write removes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Removal {
    Nothing,
    Everything,
    /// Those that match a predicate, which every new row must match too.
    Matching(String),
    /// Those that match one of the new rows.
    MatchingData(ReplaceBy),
    /// Those in the partitions that get new rows.
    WrittenPartitions,
}

/// How a row of the table matches a new row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReplaceBy {
    /// `replaceUsing`: these columns are equal, and not NULL.
    Columns(Vec<String>),
    /// `replaceOn`, with the table's name in it from `targetAlias`.
    Condition { text: String, table_alias: Option<String> },
}

impl ReplaceBy {
    pub(super) fn find(options: &Options) -> Result<Option<Self>> {
        Ok(match (options.get("replaceOn"), options.get("replaceUsing")) {
            (None, None) => None,
            (Some(_), Some(_)) => return Err(incompatible("replaceOn", "replaceUsing")),
            (Some(text), None) => Some(Self::Condition {
                text: text.to_owned(),
                table_alias: options.get("targetAlias").map(str::to_owned),
            }),
            (None, Some(list)) if list.split(',').any(|name| name.trim().is_empty()) => {
                let message = format!("replaceUsing is '{list}', which has an empty column name");
                return Err(Error::new(Class::DELTA_ILLEGAL_OPTION, message).with_help("separate the names by commas"));
            }
            (None, Some(list)) => Some(Self::Columns(list.split(',').map(|name| name.trim().to_owned()).collect())),
        })
    }

    fn option(&self) -> &'static str {
        match self {
            Self::Columns(_) => "replaceUsing",
            Self::Condition { .. } => "replaceOn",
        }
    }

    fn ensure_usable(&self, table: Option<&Metadata>, request: &WriteRequest) -> Result<()> {
        let (options, own) = (request.options, self.option());
        let instead = |class, other: &str| {
            Err(Error::new(class, format!("{own} and {other} each say which rows to replace"))
                .with_help("keep one of the two"))
        };
        match table {
            _ if request.defines_anew() => {
                instead(Class::DELTA_DFV2_CREATE_REPLACE_INCOMPATIBLE_REPLACE_ON_OR_USING, "defining the table anew")
            }
            None => {
                Err(Error::new(Class::DELTA_PATH_DOES_NOT_EXIST, format!("{own} needs a table, and there is none yet"))
                    .with_help("leave the option out of the first write"))
            }
            _ if options.replace_where.is_some() => {
                instead(Class::DELTA_OVERWRITE_BY_FILTER_INCOMPATIBLE_REPLACE_ON_OR_USING, "replaceWhere")
            }
            _ if options.dynamic_by_option()? => instead(
                Class::DELTA_DYNAMIC_PARTITION_OVERWRITE_INCOMPATIBLE_REPLACE_ON_OR_USING,
                "dynamic partition overwrite",
            ),
            _ if options.overwrite_schema == Some(true) => Err(incompatible("overwriteSchema", own)),
            _ if !options.data_change => Err(incompatible("dataChange", own)),
            Some(table) => match self {
                Self::Columns(names) => names.iter().try_for_each(|name| ensure_in_both(name, table, request)),
                Self::Condition { .. } => Ok(()),
            },
        }
    }
}

fn incompatible(one: &str, other: &str) -> Error {
    Error::new(Class::DELTA_INCOMPATIBLE_DATAFRAME_OPTIONS, format!("the options {one} and {other} do not go together"))
        .with_help("keep one of the two")
}

fn ensure_in_both(name: &str, table: &Metadata, request: &WriteRequest) -> Result<()> {
    let [in_table, in_data] = [("table", &table.schema), ("data", request.input)].map(|(side, columns)| {
        columns.index_of(name).ok_or_else(|| {
            let hint = did_you_mean(name, columns.names());
            let message = format!("replaceUsing names {}, which the {side} lacks{hint}", quote(name));
            Error::new(Class::UNRESOLVED_INSERT_REPLACE_USING_COLUMN, message)
        })
    });
    if in_table? == in_data? || request.matching != Matching::InsertByPosition {
        return Ok(());
    }
    let message = format!("column {name} of the data would be matched by its name, and written by its position");
    Err(Error::new(Class::INSERT_REPLACE_USING_DISALLOW_MISALIGNED_COLUMNS, message)
        .with_help("put the data's columns in the table's order"))
}

pub(super) fn decide(old: Option<&Metadata>, table: &Metadata, request: &WriteRequest) -> Result<Removal> {
    let options = request.options;
    if let Some(by) = options.replace_by.as_ref().filter(|_| !request.action.only_adds()) {
        return by.ensure_usable(old, request).map(|()| Removal::MatchingData(by.clone()));
    }
    let by_partition = !table.partition_columns.is_empty() && !request.defines_anew();
    if by_partition && options.replace_where.is_some() && options.dynamic_by_option()? {
        return Err(Error::new(
            Class::DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE,
            "replaceWhere and partitionOverwriteMode=dynamic each say which rows to replace",
        )
        .with_help("keep one of the two"));
    }
    let dynamic = by_partition && options.replace_where.is_none() && options.is_dynamic()?;
    if dynamic && overwrites_schema(request) {
        return Err(Error::new(
            Class::DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE,
            "overwriteSchema would leave the partitions that are not overwritten in the old schema",
        )
        .with_help("set partitionOverwriteMode to static, or use mergeSchema"));
    }
    Ok(match (old, request.action.only_adds(), &options.replace_where) {
        (None, ..) | (_, true, _) => Removal::Nothing,
        (Some(old), _, Some(_)) if request.defines_anew() && !keeps_old_rows_whole(old, table) => {
            return Err(Error::new(
                Class::DELTA_ILLEGAL_USAGE,
                "replaceWhere would keep old rows under a new definition that does not fit them",
            )
            .with_help("use overwrite(condition) or INSERT INTO ... REPLACE WHERE to replace some rows"));
        }
        (.., Some(predicate)) => Removal::Matching(predicate.clone()),
        (.., None) if dynamic => Removal::WrittenPartitions,
        (.., None) => Removal::Everything,
    })
}

/// Whether the old files give the same values under the new definition, and meet its constraints.
fn keeps_old_rows_whole(old: &Metadata, new: &Metadata) -> bool {
    old.partition_columns == new.partition_columns
        && keeps_physical_names(old, new)
        && assign::differing_leaves(&old.schema, &new.schema).is_empty()
        && new.check_constraints().all(|constraint| old.check_constraints().any(|known| known == constraint))
}

/// Whether every old column is still there, and is looked for in the files as before.
pub(super) fn keeps_physical_names(old: &Metadata, new: &Metadata) -> bool {
    let mode = old.mapping_mode();
    let is_kept = |(path, field): (ColumnPath, &StructField)| {
        new.schema.field_at(&path).is_some_and(|now| now.physical_name(mode) == field.physical_name(mode))
    };
    mode == new.mapping_mode() && old.schema.all_fields().into_iter().all(is_kept)
}

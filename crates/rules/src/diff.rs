//! What differs between two definitions of a table, for dry runs and for a table's schema history.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::Serialize;

use crate::char_varchar::declared_schema;
use crate::definition::Definition;
use crate::features::Feature;
use crate::metadata::{Metadata, Properties};
use crate::names::{ColumnPath, fold, string_literal};
use crate::properties::{MAX_COLUMN_ID, constraint_name};
use crate::protocol::Protocol;
use crate::secrets;
use crate::types::{DataType, StructField, StructType, keys};

/// One difference. It serialises as a flat JSON object whose `change` names the variant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "camelCase")]
#[non_exhaustive]
pub enum DefinitionChange {
    ColumnAdded {
        column: String,
        r#type: String,
    },
    ColumnDropped {
        column: String,
        r#type: String,
    },
    ColumnRenamed {
        column: String,
        from: String,
    },
    ColumnRetyped {
        column: String,
        from: String,
        to: String,
    },
    /// The column's `nullable`, `comment`, `default`, `generated` or `position` changed.
    ColumnAltered {
        column: String,
        attribute: &'static str,
        from: Option<String>,
        to: Option<String>,
    },
    Partitioning {
        from: Vec<String>,
        to: Vec<String>,
    },
    Clustering {
        from: Vec<String>,
        to: Vec<String>,
    },
    Comment {
        from: Option<String>,
        to: Option<String>,
    },
    Property {
        key: String,
        from: Option<String>,
        to: Option<String>,
    },
    Constraint {
        name: String,
        from: Option<String>,
        to: Option<String>,
    },
    /// `from` and `to` are the reader and writer versions. A new table has no `from`.
    Protocol {
        from: Option<[u32; 2]>,
        to: [u32; 2],
        added: Vec<String>,
        removed: Vec<String>,
    },
}

/// The differences: columns first, then partitioning, comment, constraints and properties, then the protocol.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct DefinitionDiff(pub Vec<DefinitionChange>);

impl DefinitionDiff {
    /// Under column mapping, columns are followed through renames.
    pub fn between(old: Option<&Definition>, new: &Definition) -> Self {
        let nothing = Metadata::new(StructType::default());
        let (was, now) = (old.map_or(&nothing, |old| &old.metadata), &new.metadata);
        let mut diff = Self::default();
        diff.fields(&declared_schema(&was.schema), &declared_schema(&now.schema), &ColumnPath::default());
        if was.partition_columns != now.partition_columns {
            diff.0.push(DefinitionChange::Partitioning {
                from: was.partition_columns.clone(),
                to: now.partition_columns.clone(),
            });
        }
        if was.description != now.description {
            diff.0.push(DefinitionChange::Comment { from: was.description.clone(), to: now.description.clone() });
        }
        diff.properties(&was.configuration, &now.configuration);
        diff.protocol(old.map(|old| &old.protocol), &new.protocol);
        diff
    }

    fn fields(&mut self, old: &StructType, new: &StructType, parent: &ColumnPath) {
        let mapped = |schema: &StructType| schema.fields.iter().all(|field| field.text(keys::PHYSICAL_NAME).is_some());
        // Switching mapping on makes each column's old name its physical one.
        let was_there =
            |field: &StructField| field.text(keys::PHYSICAL_NAME).is_some_and(|name| old.field(name).is_some());
        let by_physical_name = mapped(new) && (mapped(old) || new.fields.iter().any(was_there));
        let key = |field: &StructField| {
            fold(field.text(keys::PHYSICAL_NAME).filter(|_| by_physical_name).unwrap_or(&field.name))
        };
        let positions = |schema: &StructType| schema.fields.iter().map(key).zip(0..).collect::<HashMap<_, usize>>();
        let (in_old, in_new) = (positions(old), positions(new));
        for field in old.fields.iter().filter(|field| !in_new.contains_key(&key(field))) {
            self.0.push(DefinitionChange::ColumnDropped {
                column: parent.child(&field.name).to_string(),
                r#type: field.data_type.to_string(),
            });
        }
        let stayed =
            in_order(&new.fields.iter().filter_map(|field| in_old.get(&key(field)).copied()).collect::<Vec<_>>());
        for (now_at, field) in new.fields.iter().enumerate() {
            let path = parent.child(&field.name);
            let Some(&at) = in_old.get(&key(field)) else {
                let required = if field.nullable { "" } else { " NOT NULL" };
                self.0.push(DefinitionChange::ColumnAdded {
                    column: path.to_string(),
                    r#type: format!("{}{required}", field.data_type),
                });
                continue;
            };
            self.field(&old.fields[at], field, &path);
            if !stayed.contains(&at) {
                self.attribute(&path, "position", Some(&(at + 1).to_string()), Some(&(now_at + 1).to_string()));
            }
        }
    }

    fn field(&mut self, old: &StructField, new: &StructField, path: &ColumnPath) {
        if old.name != new.name {
            self.0.push(DefinitionChange::ColumnRenamed {
                column: path.to_string(),
                from: path.parent().child(&old.name).to_string(),
            });
        }
        self.types(&old.data_type, &new.data_type, path);
        self.attribute(path, "nullable", Some(&old.nullable.to_string()), Some(&new.nullable.to_string()));
        self.attribute(path, "comment", old.comment(), new.comment());
        self.attribute(path, "default", old.default_expression(), new.default_expression());
        self.attribute(path, "generated", old.generation_expression(), new.generation_expression());
    }

    fn types(&mut self, old: &DataType, new: &DataType, path: &ColumnPath) {
        match (old, new) {
            (DataType::Struct(old), DataType::Struct(new)) => self.fields(old, new, path),
            (DataType::Array { element: old, .. }, DataType::Array { element: new, .. }) => {
                self.types(old, new, &path.child("element"))
            }
            (DataType::Map { key: old_key, value: old, .. }, DataType::Map { key, value, .. }) => {
                self.types(old_key, key, &path.child("key"));
                self.types(old, value, &path.child("value"));
            }
            _ if old == new => {}
            _ => self.0.push(DefinitionChange::ColumnRetyped {
                column: path.to_string(),
                from: old.to_string(),
                to: new.to_string(),
            }),
        }
    }

    fn attribute(&mut self, path: &ColumnPath, attribute: &'static str, from: Option<&str>, to: Option<&str>) {
        if from != to {
            let (from, to) = (from.map(str::to_owned), to.map(str::to_owned));
            self.0.push(DefinitionChange::ColumnAltered { column: path.to_string(), attribute, from, to });
        }
    }

    fn properties(&mut self, old: &Properties, new: &Properties) {
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (from, to) = (old.get(key).cloned(), new.get(key).cloned());
            match constraint_name(key) {
                _ if from == to || key == MAX_COLUMN_ID.key => {}
                Some(name) => self.0.push(DefinitionChange::Constraint { name: name.to_owned(), from, to }),
                None => {
                    let [from, to] = [from, to].map(|value| value.map(|value| secrets::shown(key, &value).to_owned()));
                    self.0.push(DefinitionChange::Property { key: key.clone(), from, to });
                }
            }
        }
    }

    fn protocol(&mut self, old: Option<&Protocol>, new: &Protocol) {
        let versions = |protocol: &Protocol| [protocol.min_reader_version, protocol.min_writer_version];
        let (had, has) = (old.map(Protocol::features).unwrap_or_default(), new.features());
        if old.map(versions) != Some(versions(new)) || had != has {
            let (added, removed) = (has.difference(&had), had.difference(&has));
            let (added, removed) =
                (added.map(ToString::to_string).collect(), removed.map(ToString::to_string).collect());
            self.0.push(DefinitionChange::Protocol { from: old.map(versions), to: versions(new), added, removed });
        }
    }
}

/// The longest run of positions that kept their order, so that moving one column reports one move.
pub(crate) fn in_order(positions: &[usize]) -> BTreeSet<usize> {
    let mut ends: Vec<usize> = Vec::new();
    let mut before = HashMap::new();
    for &position in positions {
        let length = ends.partition_point(|end| *end < position);
        before.insert(position, length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = position,
            None => ends.push(position),
        }
    }
    std::iter::successors(ends.last().copied(), |position| before[position]).collect()
}

impl DefinitionChange {
    /// Says which readers can no longer open the table after this change.
    pub fn lock_out(&self) -> Option<String> {
        let Self::Protocol { from: Some(_), added, .. } = self else { return None };
        let features = added.iter().filter_map(|name| Feature::from_name(name));
        let needed: Vec<_> = features.filter(|feature| feature.binds_readers()).map(Feature::name).collect();
        (!needed.is_empty()).then(|| format!("this locks out readers that lack {}", needed.join(" or ")))
    }
}

/// One line, which starts with `+` for what is added, `-` for what is removed and `~` for what changes.
impl fmt::Display for DefinitionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |names: &[String]| (!names.is_empty()).then(|| format!("({})", names.join(", ")));
        let quoted = |text: &Option<String>| text.as_deref().map(string_literal);
        let (what, from, to) = match self {
            Self::ColumnAdded { column, r#type } => return write!(f, "+ column {column} {type}"),
            Self::ColumnDropped { column, r#type } => return write!(f, "- column {column} {type}"),
            Self::ColumnRenamed { column, from } => return write!(f, "~ column {from} renamed to {column}"),
            Self::ColumnRetyped { column, from, to } => return write!(f, "~ column {column} {from} -> {to}"),
            Self::ColumnAltered { column, attribute, from, to } => {
                (format!("{attribute} of {column}"), from.clone(), to.clone())
            }
            Self::Partitioning { from, to } => ("partitioning".to_owned(), list(from), list(to)),
            Self::Clustering { from, to } => ("clustering".to_owned(), list(from), list(to)),
            Self::Comment { from, to } => ("comment".to_owned(), quoted(from), quoted(to)),
            Self::Property { key, from, to } => (format!("property {key}"), quoted(from), quoted(to)),
            Self::Constraint { name, from, to } => (format!("constraint {name}"), from.clone(), to.clone()),
            Self::Protocol { from, to, added, removed } => {
                let versions = |[reader, writer]: [u32; 2]| format!("reader {reader}, writer {writer}");
                let features =
                    added.iter().map(|name| format!("+{name}")).chain(removed.iter().map(|name| format!("-{name}")));
                let features = list(&features.collect::<Vec<_>>()).map(|list| format!(" {list}")).unwrap_or_default();
                let warning = self.lock_out().map(|text| format!("; {text}")).unwrap_or_default();
                ("protocol".to_owned(), from.map(versions), Some(versions(*to) + &features + &warning))
            }
        };
        match (from, to) {
            (Some(from), Some(to)) => write!(f, "~ {what}: {from} -> {to}"),
            (Some(from), None) => write!(f, "- {what}: {from}"),
            (None, to) => write!(f, "+ {what}: {}", to.unwrap_or_default()),
        }
    }
}

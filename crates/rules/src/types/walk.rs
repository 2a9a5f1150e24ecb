//! Finding, visiting and rewriting the fields of a schema at any depth.

use super::{DataType, StructField, StructType, keys};
use crate::names::{ColumnPath, same_name};

impl DataType {
    /// Whether this type, or any type inside it, passes the test.
    pub fn contains(&self, test: &dyn Fn(&DataType) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array { element, .. } => element.contains(test),
                Self::Map { key, value, .. } => key.contains(test) || value.contains(test),
                Self::Struct(inner) => inner.contains(test),
                _ => false,
            }
    }

    /// The type one step inside this one: a struct's field, `element`, `key` or `value`.
    pub fn child(&self, name: &str) -> Option<&DataType> {
        match self {
            Self::Struct(inner) => inner.field(name).map(|field| &field.data_type),
            Self::Array { element, .. } if same_name(name, "element") => Some(element),
            Self::Map { key, .. } if same_name(name, "key") => Some(key),
            Self::Map { value, .. } if same_name(name, "value") => Some(value),
            _ => None,
        }
    }

    /// This type with NULL allowed at every depth.
    #[must_use]
    pub fn as_nullable(&self) -> Self {
        match self {
            Self::Array { element, .. } => Self::array(element.as_nullable()),
            Self::Map { key, value, .. } => Self::map(key.as_nullable(), value.as_nullable()),
            Self::Struct(inner) => Self::Struct(inner.as_nullable()),
            other => other.clone(),
        }
    }

    /// Whether two types hold the same values: nullability, metadata and the case of names do not count.
    pub fn same_type(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array { element: a, .. }, Self::Array { element: b, .. }) => a.same_type(b),
            (Self::Map { key: ak, value: av, .. }, Self::Map { key: bk, value: bv, .. }) => {
                ak.same_type(bk) && av.same_type(bv)
            }
            (Self::Struct(a), Self::Struct(b)) => {
                a.fields.len() == b.fields.len()
                    && (a.fields.iter().zip(&b.fields))
                        .all(|(a, b)| same_name(&a.name, &b.name) && a.data_type.same_type(&b.data_type))
            }
            _ => self == other,
        }
    }

    /// This type with each type that has none inside it replaced.
    #[must_use]
    pub fn map_leaves(&self, replace: &dyn Fn(&DataType) -> DataType) -> Self {
        match self {
            Self::Array { element, contains_null } => {
                Self::Array { element: Box::new(element.map_leaves(replace)), contains_null: *contains_null }
            }
            Self::Map { key, value, value_contains_null } => Self::Map {
                key: Box::new(key.map_leaves(replace)),
                value: Box::new(value.map_leaves(replace)),
                value_contains_null: *value_contains_null,
            },
            Self::Struct(inner) => Self::Struct(
                inner.fields.iter().map(|field| field.with_type(field.data_type.map_leaves(replace))).collect(),
            ),
            leaf => replace(leaf),
        }
    }

    fn collect_fields<'a>(
        &'a self,
        path: &ColumnPath,
        user_defined: &[ColumnPath],
        found: &mut Vec<(ColumnPath, &'a StructField)>,
    ) {
        match self {
            _ if user_defined.contains(path) => {}
            Self::Array { element, .. } => element.collect_fields(&path.child("element"), user_defined, found),
            Self::Map { key, value, .. } => {
                key.collect_fields(&path.child("key"), user_defined, found);
                value.collect_fields(&path.child("value"), user_defined, found);
            }
            Self::Struct(inner) => inner.collect_fields(path, found),
            _ => {}
        }
    }

    fn edit_fields(
        &mut self,
        path: &ColumnPath,
        user_defined: &[ColumnPath],
        edit: &mut dyn FnMut(&ColumnPath, &mut StructField),
    ) {
        match self {
            _ if user_defined.contains(path) => {}
            Self::Array { element, .. } => element.edit_fields(&path.child("element"), user_defined, edit),
            Self::Map { key, value, .. } => {
                key.edit_fields(&path.child("key"), user_defined, edit);
                value.edit_fields(&path.child("value"), user_defined, edit);
            }
            Self::Struct(inner) => inner.edit_fields_below(path, edit),
            _ => {}
        }
    }
}

impl StructType {
    /// Whether any type in the schema passes the test.
    pub fn contains(&self, test: &dyn Fn(&DataType) -> bool) -> bool {
        self.fields.iter().any(|field| field.data_type.contains(test))
    }

    /// The schema with NULL allowed at every depth.
    #[must_use]
    pub fn as_nullable(&self) -> Self {
        let nullable =
            |field: &StructField| StructField { nullable: true, ..field.with_type(field.data_type.as_nullable()) };
        self.fields.iter().map(nullable).collect()
    }

    /// The type at a path, without regard to case.
    pub fn type_at(&self, path: &ColumnPath) -> Option<&DataType> {
        let (first, rest) = path.parts().split_first()?;
        rest.iter().try_fold(&self.field(first)?.data_type, |kind, name| kind.child(name))
    }

    /// The field at a path, without regard to case. An array's element and a map's key or value are no fields.
    pub fn field_at(&self, path: &ColumnPath) -> Option<&StructField> {
        let parent = path.parent();
        let holder = if parent.is_empty() { self } else { self.type_at(&parent)?.as_struct()? };
        holder.field(path.name())
    }

    /// Every field at every depth with its path, each before the fields inside it. A user-defined type has none.
    pub fn all_fields(&self) -> Vec<(ColumnPath, &StructField)> {
        let mut found = Vec::new();
        self.collect_fields(&ColumnPath::default(), &mut found);
        found
    }

    /// Edits every field at every depth, each before the fields inside it. Paths hold the names before the edit.
    pub fn edit_fields(&mut self, edit: &mut dyn FnMut(&ColumnPath, &mut StructField)) {
        self.edit_fields_below(&ColumnPath::default(), edit);
    }

    /// The schema without these metadata keys, at any depth.
    #[must_use]
    pub fn without_metadata(&self, keys: &[&str]) -> Self {
        let mut schema = self.clone();
        schema.edit_fields(&mut |_, field| field.metadata.retain(|key, _| !keys.contains(&key.as_str())));
        schema
    }

    /// The columns as a query gives them, without what says how their own table stores and computes them.
    #[must_use]
    pub fn without_table_rules(&self) -> Self {
        self.without_metadata(
            &[&keys::MAPPING[..], &keys::IDENTITY, &[keys::GENERATION, keys::EXISTS_DEFAULT, keys::TYPE_CHANGES]]
                .concat(),
        )
    }

    fn collect_fields<'a>(&'a self, parent: &ColumnPath, found: &mut Vec<(ColumnPath, &'a StructField)>) {
        for field in &self.fields {
            let path = parent.child(&field.name);
            found.push((path.clone(), field));
            field.data_type.collect_fields(&path, &field.user_defined_paths(&path), found);
        }
    }

    fn edit_fields_below(&mut self, parent: &ColumnPath, edit: &mut dyn FnMut(&ColumnPath, &mut StructField)) {
        for field in &mut self.fields {
            let path = parent.child(&field.name);
            edit(&path, field);
            let user_defined = field.user_defined_paths(&path);
            field.data_type.edit_fields(&path, &user_defined, edit);
        }
    }
}

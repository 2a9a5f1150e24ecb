//! Compares two schemas whose columns already have the same names, and alters one into the other.

use std::collections::HashMap;

use super::MigrationPlanner;
use crate::alter::{Alteration, ColumnChange, Dependents, IfMissing, NewColumn, Position};
use crate::char_varchar::declared_schema;
use crate::diff::in_order;
use crate::error::Result;
use crate::identity::Identity;
use crate::names::{ColumnPath, fold};
use crate::types::{DataType, StructField, StructType, keys};
use crate::widening::can_widen;

#[derive(Default)]
struct Differences {
    changed: Vec<(ColumnPath, ColumnChange)>,
    added: Vec<NewColumn>,
    /// What a new column can be given only once it is there.
    completed: Vec<(ColumnPath, ColumnChange)>,
    dropped: Vec<ColumnPath>,
}

fn after(field: Option<&StructField>) -> Position {
    field.map_or(Position::First, |field| Position::After(field.name.clone()))
}

fn counting(field: &StructField) -> Option<(i64, i64, bool)> {
    Identity::of(field).map(|identity| (identity.start, identity.step, identity.allows_explicit))
}

impl MigrationPlanner<'_> {
    pub(super) fn change_columns(&mut self) -> Result<()> {
        let mut found = Differences::default();
        let [old, new] = [self.table(), &self.target.metadata].map(|table| declared_schema(&table.schema));
        self.compare_structs(&ColumnPath::default(), &old, &new, &mut found)?;
        for (path, change) in &found.changed {
            if matches!(change, ColumnChange::Type(to) if !to.is_string()) {
                self.lift_constraints_on(path)?;
            }
        }
        self.alter_columns(found.changed)?;
        if !found.added.is_empty() {
            self.take(Alteration::AddColumns(found.added), false)?;
        }
        self.alter_columns(found.completed)?;
        self.set_clustering()?;
        // A generated column must be gone before the column that it reads.
        let is_generated =
            |path: &ColumnPath| old.field_at(path).and_then(StructField::generation_expression).is_some();
        let (generated, plain): (Vec<_>, Vec<_>) = found.dropped.into_iter().partition(is_generated);
        [generated, plain].into_iter().filter(|columns| !columns.is_empty()).try_for_each(|columns| {
            let (if_missing, dependents) = (IfMissing::Refuse, Dependents::Restrict);
            self.take(Alteration::DropColumns { columns, if_missing, dependents }, true)
        })
    }

    /// One statement can change many columns, but each only once.
    fn alter_columns(&mut self, changes: Vec<(ColumnPath, ColumnChange)>) -> Result<()> {
        let mut statements: Vec<Vec<(ColumnPath, ColumnChange)>> = Vec::new();
        let is_move = |change: &ColumnChange| matches!(change, ColumnChange::Move(_));
        for (path, change) in changes {
            // Moves build on each other, so they keep their order.
            let with_moves =
                |statement: &Vec<(_, _)>| is_move(&change) && statement.iter().any(|(_, other)| is_move(other));
            let earliest = statements.iter().rposition(with_moves).unwrap_or(0);
            let mut open = statements.iter_mut().skip(earliest);
            match open.find(|statement| statement.iter().all(|(other, _)| !other.overlaps(&path))) {
                Some(statement) => statement.push((path, change)),
                None => statements.push(vec![(path, change)]),
            }
        }
        statements.into_iter().try_for_each(|changes| self.take(Alteration::ChangeColumns(changes), false))
    }

    fn compare_structs(
        &self,
        parent: &ColumnPath,
        old: &StructType,
        new: &StructType,
        found: &mut Differences,
    ) -> Result<()> {
        let places = |schema: &StructType| schema.names().map(fold).zip(0..).collect::<HashMap<String, usize>>();
        let (old_places, new_places) = (places(old), places(new));
        let kept: Vec<_> =
            new.fields.iter().filter_map(|field| Some((*old_places.get(&fold(&field.name))?, field))).collect();
        let unmoved = in_order(&kept.iter().map(|(place, _)| *place).collect::<Vec<_>>());
        for (index, (place, field)) in kept.iter().enumerate() {
            let path = parent.child(&field.name);
            if !unmoved.contains(place) {
                found
                    .changed
                    .push((path.clone(), ColumnChange::Move(after(kept[..index].last().map(|(_, field)| *field)))));
            }
            self.compare_fields(&path, &old.fields[*place], field, found)?;
        }
        let last_kept = new.fields.iter().rposition(|field| old_places.contains_key(&fold(&field.name)));
        for (index, field) in
            new.fields.iter().enumerate().filter(|(_, field)| !old_places.contains_key(&fold(&field.name)))
        {
            let position = if Some(index) > last_kept { Position::Last } else { after(new.fields[..index].last()) };
            self.add(parent, field, position, found)?;
        }
        found
            .dropped
            .extend(old.names().filter(|name| !new_places.contains_key(&fold(name))).map(|name| parent.child(name)));
        Ok(())
    }

    fn add(&self, parent: &ColumnPath, field: &StructField, position: Position, found: &mut Differences) -> Result<()> {
        let path = parent.child(&field.name);
        if field.generation_expression().is_some() || counting(field).is_some() {
            return Err(
                self.needs_new_table(&format!("the new column {path} must be computed for the rows that are there"))
            );
        }
        found
            .completed
            .extend(field.default_expression().map(|text| (path.clone(), ColumnChange::SetDefault(text.to_owned()))));
        found.completed.extend((!field.nullable).then_some((path, ColumnChange::ValidateNotNull)));
        let mut field = StructField { nullable: true, ..field.clone() };
        field.metadata.retain(|key, _| ![keys::CURRENT_DEFAULT, keys::EXISTS_DEFAULT].contains(&key.as_str()));
        found.added.push(NewColumn { parent: parent.clone(), field, position });
        Ok(())
    }

    fn compare_fields(
        &self,
        path: &ColumnPath,
        old: &StructField,
        new: &StructField,
        found: &mut Differences,
    ) -> Result<()> {
        if !self.same_expression(old.generation_expression(), new.generation_expression())
            || counting(old) != counting(new)
        {
            return Err(self.needs_new_table(&format!("column {path} is generated in another way")));
        }
        self.compare_types(path, &old.data_type, &new.data_type, found)?;
        let comment = new.comment().unwrap_or_default();
        let default = new
            .default_expression()
            .map_or(ColumnChange::DropDefault, |text| ColumnChange::SetDefault(text.to_owned()));
        let changes = [
            (old.comment().unwrap_or_default() != comment).then(|| ColumnChange::Comment(comment.to_owned())),
            (!old.nullable && new.nullable).then_some(ColumnChange::DropNotNull),
            (old.nullable && !new.nullable).then_some(ColumnChange::ValidateNotNull),
            (!self.same_expression(old.default_expression(), new.default_expression())).then_some(default),
        ];
        found.changed.extend(changes.into_iter().flatten().map(|change| (path.clone(), change)));
        Ok(())
    }

    fn compare_types(&self, path: &ColumnPath, old: &DataType, new: &DataType, found: &mut Differences) -> Result<()> {
        use DataType::{Array, Char, Map, String, Struct, Varchar};
        let can_alter = match (old, new) {
            (Struct(old), Struct(new)) => return self.compare_structs(path, old, new, found),
            (Array { element: old, .. }, Array { element: new, .. }) => {
                return self.compare_types(&path.child("element"), old, new, found);
            }
            (Map { key: old_key, value: old_value, .. }, Map { key, value, .. }) => {
                self.compare_types(&path.child("key"), old_key, key, found)?;
                return self.compare_types(&path.child("value"), old_value, value, found);
            }
            _ if old == new => return Ok(()),
            (Char(shorter) | Varchar(shorter), Varchar(longer)) => shorter <= longer,
            (Char(_) | Varchar(_), String) => true,
            _ => can_widen(old, new),
        };
        if !can_alter {
            return Err(self.needs_rewrite(&format!("column {path} changes from {old} to {new}")));
        }
        found.changed.push((path.clone(), ColumnChange::Type(new.clone())));
        Ok(())
    }
}

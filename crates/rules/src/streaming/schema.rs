//! Which changes of a source table stop a stream, and what lets it go on.

use std::collections::HashMap;

use crate::settings::CONSENT_SETTINGS;
use crate::widening::can_widen;
use crate::{
    Class, ColumnPath, DataType, Definition, Error, MappingMode, Metadata, Options, Result, Settings, StructField,
    StructType,
};

/// What has become of the columns of one definition in a later one. A column is known by its place in the files.
#[derive(Default)]
struct Differences {
    renamed: Vec<String>,
    dropped: Vec<String>,
    widened: Vec<String>,
    /// Changed so that the new column cannot hold the old one's values.
    broken: Vec<String>,
}

impl Differences {
    fn between(old: &Metadata, new: &Metadata) -> Self {
        let mut found = Self::default();
        found.compare_fields(
            &ColumnPath::default(),
            &old.schema,
            &new.schema,
            (old.mapping_mode(), new.mapping_mode()),
        );
        found
    }

    fn compare_fields(&mut self, parent: &ColumnPath, old: &StructType, new: &StructType, modes: Modes) {
        let stored: HashMap<&str, &StructField> =
            new.fields.iter().map(|field| (field.physical_name(modes.1), field)).collect();
        for was in &old.fields {
            let path = parent.child(&was.name);
            let Some(now) = stored.get(was.physical_name(modes.0)) else {
                self.dropped.push(format!("{path} was dropped"));
                continue;
            };
            if now.name != was.name {
                self.renamed.push(format!("{path} was renamed to {}", now.name));
            }
            self.compare(&path, (&was.data_type, was.nullable), (&now.data_type, now.nullable), modes);
        }
    }

    /// Each side is a type, and whether it takes NULL.
    fn compare(&mut self, path: &ColumnPath, old: (&DataType, bool), new: (&DataType, bool), modes: Modes) {
        use DataType::{Array, Map, Struct};
        if old.1 && !new.1 {
            self.broken.push(format!("{path} is NOT NULL in only one of the two"));
        }
        match (old.0, new.0) {
            (Struct(old), Struct(new)) => self.compare_fields(path, old, new, modes),
            (Array { element: old, contains_null: had_null }, Array { element, contains_null }) => {
                self.compare(&path.child("element"), (&**old, *had_null), (&**element, *contains_null), modes);
            }
            (
                Map { key: old_key, value: old, value_contains_null: had_null },
                Map { key, value, value_contains_null },
            ) => {
                self.compare(&path.child("key"), (&**old_key, false), (&**key, false), modes);
                self.compare(&path.child("value"), (&**old, *had_null), (&**value, *value_contains_null), modes);
            }
            (old, new) if old == new => {}
            (old, new) if can_widen(old, new) => self.widened.push(format!("{path} went from {old} to {new}")),
            (old, new) => self.broken.push(format!("{path} went from {old} to {new}")),
        }
    }

    fn all(self) -> Vec<String> {
        [self.renamed, self.dropped, self.widened, self.broken].concat()
    }
}

type Modes = (MappingMode, MappingMode);

/// Without schema tracking, a stream reads every version by the table's definition at its start, `read`. This refuses
/// the metadata of a version that cannot be read so.
pub fn ensure_streamable(read: (i64, &Definition), met: (i64, &Metadata), options: &Options) -> Result<()> {
    let ((read_version, read), (version, met)) = (read, met);
    let is_earlier = version < read_version;
    let (old, new) = if is_earlier { (met, &read.metadata) } else { (&read.metadata, met) };
    let mut history = Differences::between(old, new);
    let is_repartitioned = old.partition_columns != new.partition_columns;
    let partitioning = is_repartitioned.then(|| "the partitioning has changed".to_owned());

    let mut needs_tracking = Vec::new();
    match (old.mapping_mode(), new.mapping_mode()) {
        (MappingMode::None, MappingMode::None) => {}
        (_, MappingMode::None) => needs_tracking.push("column mapping was removed".to_owned()),
        _ => needs_tracking
            .extend(history.renamed.drain(..).chain(history.dropped.drain(..)).chain(partitioning.clone())),
    }
    let widens = [crate::Feature::TypeWidening, crate::Feature::TypeWideningPreview];
    if widens.into_iter().any(|feature| read.protocol.supports(feature)) {
        needs_tracking.append(&mut history.widened);
    }
    if !needs_tracking.is_empty() {
        let message = format!("the stream cannot pass a change of its source: {}", needs_tracking.join("; "));
        return Err(Error::new(Class::DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE_USE_SCHEMA_LOG, message).with_help(
            "give the reader the option schemaTrackingLocation, a folder inside the checkpoint, and start it again",
        ));
    }

    let unreadable = Differences::between(met, &read.metadata).all();
    if unreadable.is_empty() && !is_repartitioned {
        return Ok(());
    }
    let lost: Vec<_> = history.all().into_iter().chain(partitioning).collect();
    let has_start = options.get("startingVersion").or(options.get("startingTimestamp")).is_some();
    let class = match has_start {
        true => Class::DELTA_SCHEMA_CHANGED_WITH_STARTING_OPTIONS,
        false => Class::DELTA_SCHEMA_CHANGED_WITH_VERSION,
    };
    let error =
        Error::new(class, format!("the source's schema at version {version} is not the one that the stream reads"))
            .with_details(format!("  the stream's: {}\n  the source's: {}", read.metadata.schema, met.schema));
    Err(match lost.is_empty() {
        true => error.with_help("start the stream again, and it reads the new schema"),
        false => error.with_help(format!("{}; give the stream a new checkpoint", lost.join("; "))),
    })
}

/// Whether a stream that tracks its source's schema stops to record the second definition.
pub fn is_tracked_change(tracked: &Definition, met: &Definition) -> bool {
    let properties = |table: &Definition| {
        let mut all = table.metadata.configuration.clone();
        all.retain(|key, _| key.starts_with("delta."));
        all
    };
    // Each write to an identity column moves its mark.
    let columns = |table: &Definition| table.metadata.schema.without_metadata(&crate::types::keys::IDENTITY);
    let protocol = |table: &Definition| {
        (table.protocol.min_reader_version, table.protocol.min_writer_version, table.protocol.features())
    };
    protocol(tracked) != protocol(met)
        || columns(tracked) != columns(met)
        || tracked.metadata.partition_columns != met.metadata.partition_columns
        || properties(tracked) != properties(met)
}

/// Where a user can allow a change that what reads the stream may not expect.
pub struct Consent<'a> {
    pub options: &'a Options,
    pub settings: &'a Settings,
    /// The source's folder in the checkpoint, as Spark spells it. A setting can be for that stream alone.
    pub source_folder: &'a str,
}

impl Consent<'_> {
    fn allows(&self, change: &str, version: i64) -> bool {
        let is_given = |value: Option<&str>| {
            value.is_some_and(|value| value.eq_ignore_ascii_case("always") || value == version.to_string())
        };
        // Java's hash of a string.
        let hash =
            self.source_folder.encode_utf16().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        let by_setting = |name: &str| {
            let key = format!("{CONSENT_SETTINGS}{name}");
            self.settings.get(&key).is_some_and(|value| value.eq_ignore_ascii_case("always"))
                || is_given(self.settings.get(&format!("{key}.ckpt_{hash}")))
        };
        is_given(self.options.get(&format!("allowSourceColumn{change}")))
            || by_setting(change)
            || (change != "TypeChange" && by_setting("RenameAndDrop"))
    }
}

/// A stream that tracks its source's schema goes on after a rename, a drop or a wider type only if it is allowed to.
pub fn ensure_consent(old: &Metadata, new: &Metadata, version: i64, consent: &Consent) -> Result<()> {
    let Differences { renamed, dropped, widened, broken } = Differences::between(old, new);
    if !broken.is_empty() {
        let message = format!("no stream can pass the source's version {version}: {}", broken.join("; "));
        return Err(
            Error::new(Class::DELTA_SCHEMA_CHANGED_WITH_VERSION, message).with_help("give the stream a new checkpoint")
        );
    }
    let mut blocked = vec![("Rename", renamed), ("Drop", dropped), ("TypeChange", widened)];
    blocked.retain(|(change, columns)| !columns.is_empty() && !consent.allows(change, version));
    if blocked.is_empty() {
        return Ok(());
    }
    let options: Vec<_> = blocked.iter().map(|(change, _)| format!("allowSourceColumn{change}={version}")).collect();
    let changes: Vec<_> = blocked.into_iter().flat_map(|(_, columns)| columns).collect();
    let message = format!("the stream waits for consent to its source's version {version}: {}", changes.join("; "));
    Err(Error::new(Class::DELTA_STREAMING_CANNOT_CONTINUE_PROCESSING_POST_SCHEMA_EVOLUTION, message).with_help(
        format!(
            "fit the query and its sink to the change, and then give the reader the option {}; the value always allows \
         later changes too",
            options.join(" and ")
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::schema;
    use crate::types::keys::PHYSICAL_NAME;
    use crate::{Protocol, Warnings};

    /// With column mapping, if the columns are given names in the files.
    fn table(columns: &str, stored_as: &[&str]) -> Metadata {
        let mut table = Metadata::new(schema(columns));
        for (field, name) in table.schema.fields.iter_mut().zip(stored_as) {
            field.metadata.insert(PHYSICAL_NAME.to_owned(), (*name).into());
            table.configuration.insert("delta.columnMapping.mode".to_owned(), "name".to_owned());
        }
        table
    }

    fn refusal(read: Metadata, version: i64, met: &Metadata) -> Option<Class> {
        let read = Definition { metadata: read, protocol: Protocol::default() };
        ensure_streamable((5, &read), (version, met), &Options::default()).err().map(|error| error.condition())
    }

    #[test]
    fn an_added_column_stops_a_stream_until_it_reads_that_column() {
        let (narrow, wide) = (table("a int, s struct<x int>", &[]), table("a int, s struct<x int, y int>", &[]));
        assert_eq!(refusal(narrow.clone(), 6, &wide), Some(Class::DELTA_SCHEMA_CHANGED_WITH_VERSION));
        assert_eq!(refusal(wide, 4, &narrow), None);
    }

    #[test]
    fn a_column_that_takes_a_dropped_ones_name_is_another() {
        let (old, new) = (table("a int, b int", &["1", "2"]), table("a int, b int", &["1", "3"]));
        let class = Some(Class::DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE_USE_SCHEMA_LOG);
        assert_eq!((refusal(old.clone(), 6, &new), refusal(new, 4, &old)), (class, class));
    }

    #[test]
    fn consent_is_for_one_kind_of_change_and_one_version() {
        let (old, new) = (table("a int, b int", &["1", "2"]), table("c int", &["1"]));
        let passes = |options: &[(&str, &str)], setting: Option<(&str, &str)>| {
            let (options, mut settings): (Options, _) = (options.iter().copied().collect(), Settings::default());
            if let Some((name, value)) = setting {
                settings.set(&format!("{CONSENT_SETTINGS}{name}"), value, &Warnings::default()).unwrap();
            }
            ensure_consent(&old, &new, 7, &Consent { options: &options, settings: &settings, source_folder: "ab" })
                .is_ok()
        };
        assert!(passes(&[("allowSourceColumnRename", "7"), ("allowSourceColumnDrop", "always")], None));
        assert!(!passes(&[("allowSourceColumnRename", "6"), ("allowSourceColumnDrop", "always")], None));
        assert!(!passes(&[("allowSourceColumnRename", "always")], None));
        assert!(passes(&[], Some(("RenameAndDrop.ckpt_3105", "7"))));
        assert!(!passes(&[], Some(("RenameAndDrop.ckpt_3106", "7"))));
    }
}

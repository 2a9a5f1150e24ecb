//! The schemas of Parquet files, and their union.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_log::storage::REQUESTS_AT_ONCE;
use siltstone_rules::merge::{MergeRules, merge_schemas};
use siltstone_rules::names::fold;
use siltstone_rules::widening::can_widen;
use siltstone_rules::{CheckedBy, Class, Error, Result, StructField, StructType};

use crate::files::source::SourceFile;
use crate::scan::footer;

/// Reads the files' footers. Nothing is kept of them but the schema.
fn describe(files: &[SourceFile]) -> stream::BoxStream<'static, Result<StructType>> {
    let describe_one = |source: SourceFile| async move {
        let footer = footer::read(&source.file, source.size).await?;
        footer::spark_schema(&footer).map_err(|error| error.context(&source.name))
    };
    stream::iter(files.to_vec()).map(describe_one).buffered(REQUESTS_AT_ONCE).boxed()
}

/// Every column that any of some files has, in the order of first appearance.
#[derive(Debug, Default)]
pub(crate) struct Union {
    pub schema: StructType,
    /// The file that gave each column its type, by folded name.
    pub origins: HashMap<String, String>,
    positions: HashMap<String, usize>,
    /// The first column that has two types, in words.
    pub clash: Option<String>,
}

impl Union {
    /// The columns that a reader or the catalog gives.
    pub fn given(schema: StructType) -> Self {
        Self { positions: schema.positions(), schema, ..Self::default() }
    }

    pub async fn of(files: &[SourceFile]) -> Result<Self> {
        let mut union = Self::default();
        union.extend(files).await.map(|()| union)
    }

    pub async fn extend(&mut self, files: &[SourceFile]) -> Result<()> {
        let (mut footers, mut previous) = (describe(files), None);
        for file in files {
            let Some(schema) = footers.try_next().await? else { break };
            if previous.as_ref() != Some(&schema) {
                self.add(&file.name, &schema)?;
                previous = Some(schema);
            }
        }
        Ok(())
    }

    pub fn add(&mut self, file: &str, schema: &StructType) -> Result<()> {
        siltstone_rules::merge::ensure_no_duplicates(schema, CheckedBy::Delta).map_err(|error| error.context(file))?;
        for column in &schema.fields {
            let key = fold(&column.name);
            let Some(known) = self.positions.get(&key).map(|at| &mut self.schema.fields[*at]) else {
                self.positions.insert(key.clone(), self.schema.fields.len());
                self.schema.fields.push(StructField::new(&column.name, column.data_type.clone()));
                self.origins.insert(key, file.to_owned());
                continue;
            };
            let origin = self.origins.entry(key).or_default();
            let before = known.data_type.clone();
            if let Some(merged) = merge(known, column, MergeRules::default()) {
                *known = merged;
            } else {
                let (name, other) = (&known.name, &column.data_type);
                self.clash
                    .get_or_insert_with(|| format!("column {name} is {before} in {origin}, but {other} in {file}"));
                // Under the narrower type the read fails whichever file comes first.
                let rules = MergeRules { keep_table_type: true, widen: false };
                let kept = if can_widen(other, &before) { None } else { merge(known, column, rules) };
                *known = kept.unwrap_or_else(|| known.with_type(other.clone()));
            }
            if known.data_type != before && !before.is_nested() {
                file.clone_into(origin);
            }
        }
        Ok(())
    }

    /// Refuses files that give one column two types.
    pub fn ensure_no_clash(&self, class: Class) -> Result<()> {
        self.clash.as_ref().map_or(Ok(()), |clash| {
            Err(Error::new(class, clash)
                .with_help("read the files apart and cast the column, or write one of them again"))
        })
    }
}

fn merge(known: &StructField, other: &StructField, rules: MergeRules) -> Option<StructField> {
    let [known, other] = [known, other].map(|field| StructType::new([field.clone()]));
    merge_schemas(&known, &other, rules).ok()?.fields.pop()
}

//! Which rows a write replaces, where that depends on the table as well as on the call.

use siltstone_rules::write::{Overwritten, V1_OVERWRITE_MARKER, WriteAction, WriteOptions, chooses_rows};
use siltstone_rules::{Class, Error, Options, Result};

use super::Save;
use crate::environment::Environment;
use crate::resolve::{Resolver, Target};

pub(super) const OVERWRITE_MODE: &str = "partitionOverwriteMode";

impl Save {
    /// What [`Overwritten::ByOptions`] comes to for this table.
    pub(super) fn overwritten(
        &self,
        env: &Environment,
        target: &Target,
        partition: Option<String>,
    ) -> Result<Overwritten> {
        Ok(match self.options.get("replaceWhere") {
            Some(predicate) => Overwritten::Matching(predicate.to_owned()),
            None if self.is_dynamic_for(env, target)? => Overwritten::WrittenPartitions,
            None => partition.map_or(Overwritten::Everything, Overwritten::Matching),
        })
    }

    /// By the write's option, else by the table's, else by the session.
    fn is_dynamic_for(&self, env: &Environment, target: &Target) -> Result<bool> {
        let stored =
            target.entry.iter().flat_map(|entry| &entry.described.options).map(|(key, value)| (&**key, &**value));
        is_dynamic(env, &stored.chain(self.options.iter()).collect())
    }

    /// Whether an overwriting `saveAsTable` keeps partitions of this Parquet table. Otherwise it defines the table anew.
    pub(super) async fn keeps_partitions(
        &self,
        resolver: &Resolver,
        target: &mut Target,
        to_delta: bool,
    ) -> Result<bool> {
        let mut keeps = self.is_dynamic_for(&resolver.env, target)?;
        if keeps {
            resolver.discover_columns(target.entry.as_mut()).await?;
            keeps = target.entry.as_ref().is_some_and(|entry| !entry.described.partition_columns.is_empty());
        }
        let names_rows =
            self.options.iter().any(|(key, _)| chooses_rows(key) && !key.eq_ignore_ascii_case(OVERWRITE_MODE));
        if (to_delta && (keeps || names_rows)) || (keeps && self.options.flag("overwriteSchema")? == Some(true)) {
            let message = format!(
                "the write replaces only some rows of the Parquet table {}, but defines it anew, which loses all",
                target.label
            );
            return Err(Error::new(Class::DELTA_ILLEGAL_USAGE, message)
                .with_help("run CONVERT TO DELTA first, or overwrite all rows, with partitionOverwriteMode=static"));
        }
        Ok(keeps)
    }

    /// A definition must not seem to choose the rows that go.
    pub(super) fn ensure_chooses_no_rows(&self, env: &Environment, exists: bool) -> Result<()> {
        if let Some(key) = self.declared.properties.keys().find(|key| chooses_rows(key)) {
            return Err(Error::new(
                Class::SILTSTONE_MISPLACED_OPTION,
                format!("{key} does nothing as a table's property"),
            )
            .with_help("give it as an option of the write"));
        }
        let replaces = matches!(self.action, WriteAction::Replace | WriteAction::CreateOrReplace)
            && self.options.flag(V1_OVERWRITE_MARKER)? != Some(true);
        if replaces && exists && self.options.get(OVERWRITE_MODE).is_some() && is_dynamic(env, &self.options)? {
            return Err(Error::new(
                Class::DELTA_ILLEGAL_USAGE,
                "replacing a table removes all its partitions, and partitionOverwriteMode is dynamic",
            )
            .with_help("use INSERT OVERWRITE or overwritePartitions, or leave the option out"));
        }
        Ok(())
    }
}

/// Whether an overwrite with these options replaces only the partitions that get rows.
pub(super) fn is_dynamic(env: &Environment, options: &Options) -> Result<bool> {
    let mode = Options::from_iter(options.get(OVERWRITE_MODE).map(|mode| (OVERWRITE_MODE, mode)));
    WriteOptions::parse(&mode, &env.settings, &env.warnings)?.is_dynamic()
}

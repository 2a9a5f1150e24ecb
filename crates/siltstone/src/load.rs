//! A load as a library call: what `siltstone write` does.

use futures::future::BoxFuture;
use siltstone_plan::TableRef;
use siltstone_rules::write::{SaveMode, WriteAction};
use siltstone_rules::{Class, Options, Result, widening};
use siltstone_sql::parse_table_ref;

use crate::catalog::DELTA;
use crate::change::Change;
use crate::commands::load::{FileFormat, LoadRequest, versions};
use crate::commands::write::{Placement, Save};
use crate::files::listing::{Lister, Selection};
use crate::files::source::SourceFile;
use crate::folders::part_of_delta_table;
use crate::outcome::Outcome;
use crate::resolve::{Resolver, Target, label};
use crate::session::Session;
use crate::statement::RunMode;

/// Writes JSON, CSV or Parquet files to a table.
///
/// Unlike a [`DataFrameReader`](crate::DataFrameReader), it detects how a file is laid out, parses text by the table's
/// types, and refuses what is ambiguous.
#[derive(Debug, Clone)]
#[must_use]
pub struct Load {
    session: Session,
    source: String,
    source_options: Options,
    format: Option<String>,
    mode: SaveMode,
    options: Options,
    partition_by: Vec<String>,
    run_mode: RunMode,
}

impl Session {
    /// Starts a load of a file, a folder or a glob, or of standard input for `-`.
    pub fn load(&self, source: impl Into<String>) -> Load {
        let (source_options, format, mode, options, partition_by, run_mode) = Default::default();
        Load {
            session: self.clone(),
            source: source.into(),
            source_options,
            format,
            mode,
            options,
            partition_by,
            run_mode,
        }
    }
}

impl Load {
    /// An option for reading the files, such as `dateFormat`, or `format` where their names and content do not tell.
    pub fn source_option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.source_options.set(key, value);
        self
    }

    /// The table's format: `delta`, which is the default, or `parquet`.
    pub fn format(self, name: impl Into<String>) -> Self {
        Self { format: Some(name.into()), ..self }
    }

    /// What to do when the table exists.
    pub fn mode(self, mode: SaveMode) -> Self {
        Self { mode, ..self }
    }

    /// An option of the write, such as `mergeSchema`, `rescuedDataColumn` or `quarantineTable`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.set(key, value);
        self
    }

    /// The partition columns.
    pub fn partition_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { partition_by: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Makes the final call write nothing and return its [`Plan`](crate::Plan).
    pub fn dry_run(self) -> Self {
        Self { run_mode: RunMode::DryRun, ..self }
    }

    /// Writes to a folder.
    pub async fn save(self, path: &str) -> Result<Outcome> {
        self.finish(&TableRef::delta_path(path), Some(path)).await
    }

    /// Writes to a named table, and creates it if need be.
    pub async fn save_as_table(self, name: &str) -> Result<Outcome> {
        self.finish(&parse_table_ref(name)?, None).await
    }

    fn finish<'a>(mut self, table: &'a TableRef, path: Option<&'a str>) -> BoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let format = self.source_options.remove("format").as_deref().map(FileFormat::named).transpose()?;
            let files = self.files().await?;
            let request = || LoadRequest {
                files: files.clone(),
                format,
                read_options: self.source_options.clone(),
                select: None,
                record: None,
            };
            let load = &self;
            let plan = |resolver: Resolver| {
                let request = request();
                async move { load.plan(&resolver, request, table, path).await }
            };
            let outcome = self.session.0.change(self.run_mode, (&label(table), "WRITE"), plan).await;
            versions::explain(&files, outcome).await
        })
    }

    async fn files(&mut self) -> Result<Vec<SourceFile>> {
        let (resolver, selection) = (self.session.0.resolver()?, Selection::for_load(&mut self.source_options)?);
        let mut files = match self.source.as_str() {
            "-" => vec![SourceFile::from_standard_input(&resolver.env.stores).await?],
            path => {
                ensure_no_delta_table(&resolver, path)
                    .await
                    .map_err(|error| error.with_help("copy a table with INSERT INTO ... SELECT * FROM delta.`path`"))?;
                Lister { stores: &resolver.env.stores, selection: &selection, warnings: &resolver.env.warnings }
                    .path(path)
                    .await?
            }
        };
        files.retain(|file| file.size > 0);
        if files.is_empty() {
            Err(crate::files::no_schema().with_help("check that the source is not empty"))
        } else {
            versions::pin(files).await
        }
    }

    async fn plan(
        &self,
        resolver: &Resolver,
        request: LoadRequest,
        table: &TableRef,
        path: Option<&str>,
    ) -> Result<Change> {
        let target = match path {
            Some(path) => Target::at_path(&self.format.clone().unwrap_or_else(|| resolver.default_format()), path)?,
            None => Placement::find(resolver, table, self.format.as_deref(), self.options.get("path")).await?.target,
        };
        let is_reshaped = self.mode == SaveMode::Overwrite
            && (target.format != DELTA || self.options.flag("overwriteSchema")? == Some(true));
        let mut widens = false;
        let columns = match (is_reshaped, target.format == DELTA) {
            (true, _) => None,
            (false, true) => {
                let snapshot = resolver.latest(&resolver.log(&target).await?).await?;
                widens = snapshot.as_ref().is_some_and(|snapshot| widening::is_enabled(snapshot.definition()));
                snapshot.map(|snapshot| snapshot.metadata().schema.clone())
            }
            (false, false) => {
                let existing = path.map_or_else(
                    || table.clone(),
                    |path| TableRef::Path { format: target.format.clone(), path: path.to_owned() },
                );
                resolver.schema_of(&existing).await.ok()
            }
        };
        let action = if path.is_some() { WriteAction::Save(self.mode) } else { WriteAction::save_as_table(self.mode) };
        let mut save = Save {
            format: self.format.clone(),
            options: self.options.clone(),
            ..Save::new(table.clone(), action, None)
        };
        save.declared.partition_by.clone_from(&self.partition_by);
        let save = request.fill(&self.session.0, resolver, save, &target, columns.as_ref(), widens).await?;
        // The temporary copies of the source last as long as this does.
        let source = save.load.clone();
        let change = save.plan(resolver).await.map_err(|error| match error.condition() {
            Class::DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES if columns.is_none() => {
                error.with_help("rename the column, or keep its name with --option delta.columnMapping.mode=name")
            }
            _ => error,
        })?;
        Ok(change.then(move |outcome| async move {
            drop(source);
            outcome
        }))
    }
}

/// For a source that is named as a whole. The listing refuses the files of a Delta table however they are reached.
async fn ensure_no_delta_table(resolver: &Resolver, path: &str) -> Result<()> {
    let Ok(location) = siltstone_log::Location::parse(path) else { return Ok(()) };
    match resolver.logs.open(&location)?.exists().await {
        Ok(true) => Err(part_of_delta_table(&location, &location)),
        _ => Ok(()),
    }
}

//! A load as a library call: what `siltstone write` does.

use siltstone_rules::write::SaveMode;
use siltstone_rules::{Error, Options, Result, widening};
use siltstone_sql::{TableRef, parse_table_ref};

use super::format::FileFormat;
use super::{Request, versions};
use crate::commands::save::{Defining, Destination, Save};
use crate::delta::DELTA;
use crate::files::listing::{Lister, Selection};
use crate::files::parquet::ensure_no_delta_table;
use crate::files::source::SourceFile;
use crate::outcome::Outcome;
use crate::resolve::{Target, label};
use crate::run::{self, Mode, Run};
use crate::session::Session;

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
    run: Mode,
}

impl Session {
    /// Starts a load of a file, a folder or a glob, or of standard input for `-`.
    pub fn load(&self, source: impl Into<String>) -> Load {
        let (source_options, format, mode, options, partition_by, run) = Default::default();
        Load { session: self.clone(), source: source.into(), source_options, format, mode, options, partition_by, run }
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
        Self { run: Mode::Dry, ..self }
    }

    /// Writes to a folder.
    pub async fn save(self, path: &str) -> Result<Outcome> {
        self.finish(&TableRef::delta_path(path), Some(path)).await
    }

    /// Writes to a named table, and creates it if need be.
    pub async fn save_as_table(self, name: &str) -> Result<Outcome> {
        self.finish(&parse_table_ref(name)?, None).await
    }

    async fn finish(mut self, table: &TableRef, path: Option<&str>) -> Result<Outcome> {
        let format = self.source_options.remove("format").as_deref().map(FileFormat::named).transpose()?;
        let files = self.files().await?;
        let request = || Request {
            files: files.clone(),
            format,
            read_options: self.source_options.clone(),
            select: None,
            record: None,
        };
        let outcome = run::change(&self.session, self.run, (&label(table), "WRITE"), |run| {
            Box::pin(self.write(run, request(), table, path))
        })
        .await;
        versions::explain(&files, outcome).await
    }

    async fn files(&mut self) -> Result<Vec<SourceFile>> {
        let (run, selection) = (self.session.start()?, Selection::for_load(&mut self.source_options)?);
        let mut files = match self.source.as_str() {
            "-" => vec![SourceFile::from_standard_input(run.stores()).await?],
            path => {
                ensure_no_delta_table(&run, path)
                    .await
                    .map_err(|error| error.with_help("copy a table with INSERT INTO ... SELECT * FROM delta.`path`"))?;
                Lister { stores: run.stores(), selection: &selection, warnings: run.warnings() }.path(path).await?
            }
        };
        files.retain(|file| file.size > 0);
        if files.is_empty() {
            Err(crate::files::no_schema().with_help("check that the source is not empty"))
        } else {
            versions::pin(files).await
        }
    }

    async fn write(&self, run: Run, request: Request, table: &TableRef, path: Option<&str>) -> Result<Outcome> {
        let target = match path {
            Some(path) => Target::at_path(&self.format.clone().unwrap_or_else(|| run.default_format()), path)?,
            None => Destination::find(&run, table, self.format.as_deref(), self.options.get("path")).await?.target,
        };
        let is_reshaped = self.mode == SaveMode::Overwrite
            && (target.format != DELTA || self.options.flag("overwriteSchema")? == Some(true));
        let mut widens = false;
        let columns = match (is_reshaped, target.format == DELTA) {
            (true, _) => None,
            (false, true) => {
                let snapshot = run.latest(&run.log(&target.location)?).await?;
                widens = snapshot.as_ref().is_some_and(|snapshot| widening::is_enabled(snapshot.definition()));
                snapshot.map(|snapshot| snapshot.metadata().schema.clone())
            }
            (false, false) => {
                let existing = path.map_or_else(
                    || table.clone(),
                    |path| TableRef::Path { format: target.format.clone(), path: path.to_owned() },
                );
                run.read_table(&existing, None, &Options::default(), None).await.ok().map(|rows| rows.schema)
            }
        };
        let mut save =
            Save { format: self.format.clone(), options: self.options.clone(), ..Save::new(run, table.clone(), None) };
        save.declared.partition_by.clone_from(&self.partition_by);
        let save = request.fill(save, &target, columns.as_ref(), widens).await?;
        // The temporary copies of the source last as long as this does.
        let _source = save.companion.clone();
        let outcome = match path {
            Some(path) => save.into_path(path, self.mode).await,
            None => save.define(Defining::of(self.mode)).await,
        };
        outcome.map_err(|error: Error| match error.class() {
            "DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES" if columns.is_none() => {
                error.with_help("rename the column, or keep its name with --option delta.columnMapping.mode=name")
            }
            _ => error,
        })
    }
}

//! The format of a load's files.

use siltstone_formats::{Compression, TextFormat, sniff};
use siltstone_rules::{Class, Error, Options, Result};

use crate::files::source::{SourceFile, blocking};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileFormat {
    Text(TextFormat),
    Parquet,
}

impl FileFormat {
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" => Ok(Self::Text(TextFormat::Json)),
            "csv" | "tsv" => Ok(Self::Text(TextFormat::Csv)),
            "parquet" => Ok(Self::Parquet),
            _ => Err(Error::unsupported(format!("files of the format {name} cannot be loaded"))
                .with_help("use json, csv or parquet")),
        }
    }

    /// By the file's extension where that tells, and else by how it starts.
    async fn of(file: &SourceFile, compression: Option<Compression>) -> Result<Self> {
        let extension = file.name.rsplit('.').find(|extension| Compression::named(extension).is_none());
        if let Some(Ok(format)) = extension.map(Self::named) {
            return Ok(format);
        }
        let file = file.clone();
        Ok(blocking(move |running| sniff(&file.input(running), compression)).await?.map_or(Self::Parquet, Self::Text))
    }

    pub async fn shared_by(files: &[SourceFile], options: &Options) -> Result<Self> {
        let first = files.first().ok_or_else(crate::files::no_schema)?;
        let compression = options.get("compression").and_then(Compression::named);
        let format = Self::of(first, compression).await?;
        for other in &files[1..] {
            if Self::of(other, compression).await? != format {
                return Err(Error::new(
                    Class::SILTSTONE_MIXED_FORMATS,
                    format!("{} and {} are files of different formats", first.name, other.name),
                )
                .with_help("choose one kind with a glob, such as 'folder/*.json'"));
            }
        }
        Ok(format)
    }
}

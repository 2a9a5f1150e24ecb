//! The trait by which users add a format of their own to `format(..)` and `USING`.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use datafusion::catalog::TableProvider;
use futures::future::BoxFuture;
use siltstone_log::arrow_types::from_arrow_schema;
use siltstone_rules::write::{V1_OVERWRITE_MARKER, WriteAction};
use siltstone_rules::{Error, Result, StructType};
use siltstone_spark::Frame;

use crate::batches::scan_of;
use crate::files::ReadRequest;
use crate::frame::DataFrame;
use crate::input;
use crate::outcome::Outcome;
use crate::resolve::{AddedFormat, ResolvedWrite};
use crate::session::Session;
use crate::statement::SessionCore;

/// A way to store a table in a folder.
///
/// The session keeps the catalog: it decides whether a named table exists and where it lives, and records it after
/// the write that creates it. A format sees only locations.
#[async_trait]
pub trait TableFormat: Send + Sync {
    /// The name that `format(..)` and `USING` give. It cannot take the place of a built-in format.
    fn name(&self) -> &str;

    /// Opens what is stored at the request's paths.
    async fn read(&self, request: TableRead) -> Result<TableSource>;

    /// Does the write. After an error the table must be as it was.
    async fn write(&self, request: TableWrite) -> Result<Outcome>;

    /// A format opts in to having `mode("overwrite").saveAsTable(..)` told apart from a replace by returning itself.
    fn v1_overwrite(&self) -> Option<&dyn SupportsV1Overwrite> {
        None
    }
}

/// Spark's `SupportsV1OverwriteWithSaveAsTable`.
pub trait SupportsV1Overwrite {
    /// Whether the overwrite arrives as [`WriteAction::ReplaceData`], with the option
    /// [`V1_OVERWRITE_MARKER`](crate::V1_OVERWRITE_MARKER), and not as [`WriteAction::CreateOrReplace`].
    fn tells_v1_overwrite_apart(&self) -> bool {
        true
    }
}

/// One write, as a [`TableFormat`] receives it.
pub struct TableWrite {
    session: Session,
    request: ResolvedWrite,
}

impl TableWrite {
    /// The table's folder, as a URL.
    pub fn location(&self) -> String {
        self.request.target.location.url()
    }

    /// What the write means to do.
    pub fn action(&self) -> &WriteAction {
        &self.request.action
    }

    /// The rows to write. CREATE TABLE without AS SELECT has none.
    pub fn data(&self) -> Option<DataFrame> {
        self.request.data.clone().map(|frame| DataFrame::new(self.session.clone(), frame))
    }

    /// The columns of the data, or else those that the statement declares.
    pub fn schema(&self) -> &StructType {
        self.request.schema()
    }

    /// The partition columns that the write asks for.
    pub fn partition_columns(&self) -> &[String] {
        &self.request.declared.partition_by
    }

    /// An option of the write, without regard to case.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.request.options.get(key)
    }

    /// The outcome to return once the write is done.
    pub fn done(&self) -> Outcome {
        Outcome::new(&self.request.target.label, self.request.operation())
    }
}

/// One read, as a [`TableFormat`] receives it.
pub struct TableRead(ReadRequest);

impl TableRead {
    /// The paths as the user gave them, or a named table's folder as a URL.
    pub fn paths(&self) -> &[String] {
        &self.0.paths
    }

    /// An option of the read, without regard to case.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.0.options.get(key)
    }
}

/// The rows that a [`TableFormat`] has opened.
#[derive(Debug)]
pub struct TableSource(Frame);

impl TableSource {
    /// Rows from any DataFusion table. Its Arrow types become the Spark types that hold their values.
    pub fn new(provider: Arc<dyn TableProvider>) -> Result<Self> {
        let schema = from_arrow_schema(&provider.schema())?;
        Ok(Self(input::with_canonical_types(scan_of(provider, schema)?)?))
    }
}

/// A user's format in the session that it was added to.
pub(crate) struct SessionFormat {
    pub format: Arc<dyn TableFormat>,
    pub session: Weak<SessionCore>,
}

impl AddedFormat for SessionFormat {
    fn tells_v1_overwrite_apart(&self) -> bool {
        self.format.v1_overwrite().is_some_and(|format| format.tells_v1_overwrite_apart())
    }

    fn read(&self, request: ReadRequest) -> BoxFuture<'_, Result<Frame>> {
        Box::pin(async move { Ok(self.format.read(TableRead(request)).await?.0) })
    }

    fn write(&self, mut request: ResolvedWrite) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let session =
                Session(self.session.upgrade().ok_or_else(|| Error::internal("a write outlived its session"))?);
            if request.action == WriteAction::ReplaceData {
                request.options.set(V1_OVERWRITE_MARKER, "true");
            }
            self.format.write(TableWrite { session, request }).await
        })
    }
}

//! Rows that travel in a plan, or that an earlier request has left on the server.

use std::io::{Cursor, Read};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Fields};
use arrow::ipc::reader::StreamReader;
use futures::{StreamExt, TryStreamExt};
use siltstone::{Canonical, DataFrame, Mapped};
use siltstone_log::arrow_types::{from_arrow_field, to_arrow_type};
use siltstone_plan::{Relation, Step};
use siltstone_rules::{DataType, Error, IntervalUnit, Result, StructField, StructType};
use siltstone_spark::portable::encode_batch;

use super::Translator;
use crate::errors::{invalid, locked, required};
use crate::proto::relation::RelType;
use crate::{proto, types};

/// Rows that a client can keep, and send back in its plans.
pub(crate) async fn local_relation(rows: &DataFrame) -> Result<proto::Relation> {
    let all = arrow::compute::concat_batches(&rows.arrow_schema(), &rows.collect().await?).map_err(Error::wrap)?;
    let local = proto::LocalRelation { data: Some(encode_batch(&all)?.into()), schema: Some(rows.schema().to_json()) };
    Ok(proto::Relation { common: None, rel_type: Some(RelType::LocalRelation(local)) })
}

impl Translator<'_> {
    pub(super) fn local_rows(&mut self, given: &proto::LocalRelation) -> Result<Relation> {
        let stream = given.data.as_ref().map(|data| open(Cursor::new(data))).transpose()?;
        let columns = columns(given.schema.as_deref(), stream.as_ref().map(|it| it.schema().fields().clone()))?;
        let batches = stream.into_iter().flatten().map(|batch| checked(batch, &columns)).collect::<Result<_>>()?;
        Ok(self.held(&self.session.engine.from_batches_as(columns, batches)?))
    }

    /// They stay in their files until an action reads them.
    pub(super) fn uploaded_rows(&mut self, given: &proto::ChunkedCachedLocalRelation) -> Result<Relation> {
        let (artifacts, hashes) = (self.session.artifacts.clone(), given.data_hashes.clone());
        let schema =
            given.schema_hash.as_ref().map(|hash| std::io::read_to_string(artifacts.cached(hash)?).map_err(invalid));
        let first = open(artifacts.cached(required(hashes.first(), "a DataFrame's rows")?)?)?;
        let columns = columns(schema.transpose()?.as_deref(), Some(first.schema().fields().clone()))?;
        let canonical = Arc::new(Canonical::to(columns.clone()));
        let rows = Mapped::new(columns, move |_, _| {
            let (artifacts, canonical) = (artifacts.clone(), canonical.clone());
            let batches_of = move |hash: String| {
                let batches = open(artifacts.cached(&hash)?)?.map(|batch| checked(batch, &canonical.columns));
                let small = batches.collect::<Result<Vec<_>>>()?;
                // The client cuts them into a thousand rows each.
                let joined = small
                    .chunks(8)
                    .map(|some| arrow::compute::concat_batches(some[0].schema_ref(), some).map_err(invalid));
                Ok::<_, Error>(futures::stream::iter(
                    joined.map(|batch| canonical.convert(&batch?)).collect::<Vec<_>>(),
                ))
            };
            futures::stream::iter(hashes.clone()).map(batches_of).try_flatten().boxed()
        });
        Ok(self.supplies.through(Step::OneRow.into(), Arc::new(rows)))
    }

    pub(super) fn checkpointed_rows(&mut self, given: &proto::CachedRemoteRelation) -> Result<Relation> {
        let found = locked(&self.session.holdings).checkpoints.get(&given.relation_id).cloned();
        Ok(self.held(&found.ok_or_else(|| invalid("the checkpoint belongs to another session, or was removed"))?))
    }
}

fn open<R: Read>(stream: R) -> Result<StreamReader<R>> {
    StreamReader::try_new(stream, None).map_err(invalid)
}

fn checked(batch: arrow::error::Result<RecordBatch>, columns: &StructType) -> Result<RecordBatch> {
    match batch.map_err(invalid)? {
        batch if batch.num_columns() == columns.fields.len() => Ok(batch),
        _ => Err(invalid("a DataFrame's rows do not have the columns of its schema")),
    }
}

fn columns(declared: Option<&str>, of_rows: Option<Fields>) -> Result<StructType> {
    match declared.map(types::from_text).transpose()?.as_ref().map(types::without_lengths) {
        Some(DataType::Struct(columns)) => Ok(columns),
        Some(single) => Ok(StructType::new([StructField::new("value", single)])),
        None => required(of_rows, "a DataFrame's schema")?.iter().map(column_of).collect(),
    }
}

/// A table cannot hold an interval, but a DataFrame can.
fn column_of(field: &FieldRef) -> Result<StructField> {
    let interval = DataType::Interval { first: IntervalUnit::Day, last: IntervalUnit::Second };
    if *field.data_type() == to_arrow_type(&interval) {
        Ok(StructField::new(field.name(), interval))
    } else {
        from_arrow_field(field)
    }
}

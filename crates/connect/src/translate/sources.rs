//! Where rows come from: tables, files, SQL, and the client itself.

use arrow::array::RecordBatch;
use arrow::datatypes::FieldRef;
use arrow::ipc::reader::StreamReader;
use bytes::Bytes;
use siltstone::{DataFrame, DeltaTable};
use siltstone_connect_proto::delta::connect as delta;
use siltstone_connect_proto::delta::connect::delta_relation::RelationType;
use siltstone_connect_proto::delta::connect::delta_table::AccessType;
use siltstone_log::arrow_types::{from_arrow_field, to_arrow_type};
use siltstone_plan::{
    Command, DescribeHistory, Expression, Literal, Maintenance, Read, Relation, Show, Step, TableRef,
};
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{DataType, Error, IntervalUnit, Properties, Result, StructField, StructType};
use siltstone_spark::portable::encode_batch;
use siltstone_sql::{Parameter, Parameters};

use super::Translator;
use super::literals::literal;
use crate::errors::{invalid, locked, required, unsupported};
use crate::proto::read::ReadType;
use crate::proto::relation::RelType;
use crate::{proto, types};

/// One row with one column.
pub(crate) fn single_value(name: &str, value: Expression) -> Relation {
    Relation::from(Step::OneRow).select(vec![value.alias(name)])
}

/// Rows that a client can keep, and send back in its plans.
pub(crate) async fn local_relation(rows: &DataFrame) -> Result<proto::Relation> {
    let all = arrow::compute::concat_batches(&rows.arrow_schema(), &rows.collect().await?).map_err(Error::wrap)?;
    let local = proto::LocalRelation { data: Some(encode_batch(&all)?.into()), schema: Some(rows.schema().to_json()) };
    Ok(proto::Relation { common: None, rel_type: Some(RelType::LocalRelation(local)) })
}

pub(crate) fn delta_relation(packed: &prost_types::Any) -> Result<RelationType> {
    required(crate::errors::unpacked::<delta::DeltaRelation>(packed)?.relation_type, "Delta's relation")
}

pub(crate) fn delta_table(given: Option<&delta::DeltaTable>) -> Result<TableRef> {
    match required(given.and_then(|table| table.access_type.as_ref()), "the Delta table")? {
        AccessType::TableOrViewName(name) => siltstone_sql::parse_table_ref(name),
        AccessType::Path(at) if at.hadoop_conf.is_empty() => Ok(TableRef::delta_path(&at.path)),
        AccessType::Path(_) => Err(unsupported("hadoopConf in DeltaTable.forPath")),
    }
}

impl Translator<'_> {
    pub(super) fn named_table(&mut self, name: &str, options: Properties) -> Result<Relation> {
        self.named_sources += 1;
        let (table, as_of) = siltstone_sql::parse_table_at(name)?;
        Ok(Step::Read(Read { options, id: self.next_seed(), ..Read::new(table, as_of) }).into())
    }

    pub(super) async fn read(&mut self, given: &proto::Relation, read: &proto::Read) -> Result<Relation> {
        if read.is_streaming {
            return Err(unsupported("Structured Streaming"));
        }
        let source = match required(read.read_type.as_ref(), "what to read")? {
            ReadType::DataSource(source) if source.predicates.is_empty() => source,
            ReadType::DataSource(_) => return Err(unsupported("JDBC")),
            ReadType::NamedTable(named) => {
                return self.named_table(&named.unparsed_identifier, named.options.clone().into_iter().collect());
            }
        };
        let engine = &self.session.engine;
        let format = source.format.clone().filter(|name| !name.is_empty()).or_else(|| engine.conf(DEFAULT_FORMAT.key));
        let format = format.unwrap_or_default();
        let mut reader =
            source.options.iter().fold(engine.read().format(&format), |it, (key, value)| it.option(key, value));
        if !source.schema().is_empty() {
            reader = reader.schema(types::schema_from_text(source.schema())?);
        }
        let load = reader.load_all(&source.paths);
        let rows =
            if format.eq_ignore_ascii_case("delta") { load.await } else { self.session.source(given, load).await };
        Ok(self.held(&rows?))
    }

    pub fn statement(&mut self, sql: &proto::Sql) -> Result<Command> {
        #[allow(deprecated)]
        let (old_named, old_listed) = (&sql.args, &sql.pos_args);
        let mut named = std::collections::BTreeMap::new();
        for (name, value) in &sql.named_arguments {
            named.insert(name.clone(), Parameter::Built(self.expression(value)?));
        }
        for (name, value) in old_named {
            named.insert(name.clone(), Parameter::Built(literal(value)?));
        }
        let listed =
            [self.expressions(&sql.pos_arguments)?, old_listed.iter().map(literal).collect::<Result<_>>()?].concat();
        let parameters = match (named.is_empty(), listed.is_empty()) {
            (true, true) => Parameters::None,
            (true, false) => Parameters::Positional(listed.into_iter().map(Parameter::Built).collect()),
            (false, _) => Parameters::Named(named),
        };
        self.session.engine.parse(&sql.query, &parameters)
    }

    pub(super) fn query(&mut self, sql: &proto::Sql) -> Result<Relation> {
        self.named_sources += 1;
        match self.statement(sql)? {
            Command::Query(query) => Ok(query),
            _ => Err(invalid("a statement that is no query must be sent as a command")),
        }
    }

    pub(super) async fn sql(&mut self, given: &proto::Relation, sql: &proto::Sql) -> Result<Relation> {
        let query = Command::Query(self.query(sql)?);
        let rows = self.session.source(given, self.session.engine.run(query)).await?;
        Ok(self.held(&rows))
    }

    /// Those of Delta's relations that change nothing. Of those that change rows, only the columns.
    pub(super) async fn delta(&mut self, packed: &prost_types::Any) -> Result<Relation> {
        let engine = &self.session.engine;
        let looking = match delta_relation(packed)? {
            RelationType::Scan(scan) => {
                let table = delta_table(scan.table.as_ref())?;
                let rows = DeltaTable::open(engine, table).await?.to_df().await?;
                return Ok(self.held(&rows));
            }
            RelationType::IsDeltaTable(at) => {
                let exists = !at.path.is_empty() && DeltaTable::exists(engine, &at.path).await?;
                return Ok(single_value("value", Expression::Literal(Literal::Boolean(exists))));
            }
            RelationType::DescribeHistory(it) => {
                let history = DescribeHistory { table: delta_table(it.table.as_ref())?, limit: None };
                Command::Maintenance(Box::new(Maintenance::History(history)))
            }
            RelationType::DescribeDetail(it) => Command::Show(Show::DescribeDetail(delta_table(it.table.as_ref())?)),
            RelationType::DeleteFromTable(_) | RelationType::UpdateTable(_) if self.observations.is_none() => {
                return self.counts(&["num_affected_rows"]);
            }
            RelationType::MergeIntoTable(_) if self.observations.is_none() => {
                return self.counts(&[
                    "num_affected_rows",
                    "num_updated_rows",
                    "num_deleted_rows",
                    "num_inserted_rows",
                ]);
            }
            _ => return Err(invalid("a Delta command can only be executed by itself")),
        };
        let rows = engine.run(looking).await?;
        Ok(self.held(&rows))
    }

    fn counts(&mut self, names: &[&str]) -> Result<Relation> {
        let columns = names.iter().map(|name| StructField::new(*name, DataType::Long)).collect();
        Ok(self.held(&self.session.engine.from_batches_as(columns, Vec::new())?))
    }

    /// Rows that the request holds, or that an earlier one has left here.
    pub(super) fn sent_rows(&mut self, kind: &RelType) -> Result<Relation> {
        let artifacts = &self.session.artifacts;
        let rows = match kind {
            RelType::LocalRelation(local) => {
                self.decoded(local.data.iter().cloned().map(Ok), local.schema.as_deref())?
            }
            RelType::ChunkedCachedLocalRelation(chunked) => {
                let schema = chunked.schema_hash.as_ref().map(|hash| artifacts.cached(hash)).transpose()?;
                let schema = schema.as_deref().map(str::from_utf8).transpose().map_err(invalid)?;
                self.decoded(chunked.data_hashes.iter().map(|hash| artifacts.cached(hash)), schema)?
            }
            RelType::CachedRemoteRelation(it) => {
                let found = locked(&self.session.holdings).checkpoints.get(&it.relation_id).cloned();
                found.ok_or_else(|| invalid("the checkpoint belongs to another session, or was removed"))?
            }
            _ => return Err(Error::internal("a relation was taken for rows")),
        };
        Ok(self.held(&rows))
    }

    fn decoded(&self, streams: impl Iterator<Item = Result<Bytes>>, schema: Option<&str>) -> Result<DataFrame> {
        let (mut batches, mut fields) = (Vec::<RecordBatch>::new(), None);
        for stream in streams {
            let reader = StreamReader::try_new(std::io::Cursor::new(stream?), None).map_err(invalid)?;
            fields = Some(reader.schema().fields().clone());
            batches.extend(reader.collect::<std::result::Result<Vec<_>, _>>().map_err(invalid)?);
        }
        let columns: StructType = match schema.map(types::from_text).transpose()?.as_ref().map(types::without_lengths) {
            Some(DataType::Struct(columns)) => columns,
            Some(single) => StructType::new([StructField::new("value", single)]),
            None => required(fields, "a DataFrame's schema")?.iter().map(column_of).collect::<Result<_>>()?,
        };
        if batches.iter().any(|batch| batch.num_columns() != columns.fields.len()) {
            return Err(invalid("a DataFrame's rows do not have the columns of its schema"));
        }
        self.session.engine.from_batches_as(columns, batches)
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

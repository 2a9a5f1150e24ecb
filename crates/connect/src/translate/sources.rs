//! Where rows come from: tables, files and SQL.

use siltstone::DeltaTable;
use siltstone_connect_proto::delta::connect as delta;
use siltstone_connect_proto::delta::connect::delta_relation::RelationType;
use siltstone_connect_proto::delta::connect::delta_table::AccessType;
use siltstone_plan::{Command, DescribeHistory, Expression, Literal, Maintenance, Relation, Show, Step, TableRef};
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{DataType, Result, StructField};
use siltstone_sql::{Parameter, Parameters};

use super::Translator;
use super::literals::literal;
use crate::errors::{invalid, required, unsupported};
use crate::proto::read::ReadType;
use crate::{proto, types};

/// One row with one column.
pub(crate) fn single_value(name: &str, value: Expression) -> Relation {
    Relation::from(Step::OneRow).select(vec![value.alias(name)])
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
    pub(super) async fn read(&mut self, given: &proto::Relation, read: &proto::Read) -> Result<Relation> {
        let engine = &self.session.engine;
        if read.is_streaming {
            return self.pinned(given, super::streams::source(engine, read)).await;
        }
        let source = match required(read.read_type.as_ref(), "what to read")? {
            ReadType::DataSource(source) if source.predicates.is_empty() => source,
            ReadType::DataSource(_) => return Err(unsupported("JDBC")),
            ReadType::NamedTable(named) => {
                let reader = named.options.iter().fold(engine.read(), |it, (key, value)| it.option(key, value));
                return self.pinned(given, reader.table(&named.unparsed_identifier)).await;
            }
        };
        let format = source.format.clone().filter(|name| !name.is_empty()).or_else(|| engine.conf(DEFAULT_FORMAT.key));
        let format = format.unwrap_or_default();
        let mut reader =
            source.options.iter().fold(engine.read().format(&format), |it, (key, value)| it.option(key, value));
        if !source.schema().is_empty() {
            reader = reader.schema(types::schema_from_text(source.schema())?);
        }
        let load = reader.load_all(&source.paths);
        if format.eq_ignore_ascii_case("delta") { Ok(self.held(&load.await?)) } else { self.pinned(given, load).await }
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
        match self.statement(sql)? {
            Command::Query(query) => Ok(query),
            _ => Err(invalid("a statement that is no query must be sent as a command")),
        }
    }

    pub(super) async fn sql(&mut self, given: &proto::Relation, sql: &proto::Sql) -> Result<Relation> {
        let (query, session) = (Command::Query(self.query(sql)?), self.session);
        self.pinned(given, session.engine.run(query)).await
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
}

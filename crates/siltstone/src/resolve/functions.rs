//! The SQL functions that the catalog stores as text.

use siltstone_plan::{FunctionDeclaration, Returns, TableName};
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::{SqlFunction, Zone};

use super::Resolver;
use super::stored_query::{StoredQuery, temporary_part};
use crate::catalog::{FunctionDefinition, FunctionEntry, FunctionResult, TableId};

const MOST_NESTED: usize = 100;

/// What stands for a function among the views that a query has led through. No view's name has parentheses.
fn marker(id: &TableId) -> TableId {
    TableId { name: format!("{}()", id.name), ..id.clone() }
}

impl FunctionDefinition {
    pub(crate) fn declaration(&self) -> Result<FunctionDeclaration> {
        Ok(FunctionDeclaration {
            parameters: self.parameters.clone(),
            returns: match &self.result {
                FunctionResult::Value(data_type) => Returns::Value(Some(data_type.clone())),
                FunctionResult::Table(columns) => Returns::Table(Some(columns.clone())),
            },
            body: siltstone_sql::parse_function_body(&self.text)?,
            comment: self.comment.clone(),
            is_deterministic: self.is_deterministic,
            reads_tables: self.reads_tables,
        })
    }
}

impl Resolver {
    pub async fn find_function(&self, name: &TableName) -> Result<Option<FunctionEntry>> {
        match self.table_id(name) {
            Ok(id) => self.catalogs.of(&id)?.function(&id).await,
            Err(_) => Ok(None),
        }
    }

    /// `within` are the views and functions whose queries have led here, outermost first.
    pub(super) async fn open_function(&self, name: &TableName, within: &[TableId]) -> Result<Option<SqlFunction>> {
        if let Ok(id) = self.table_id(name)
            && within.contains(&marker(&id))
        {
            let circle: Vec<_> = within.iter().chain([&marker(&id)]).map(ToString::to_string).collect();
            let message = format!("the function {id} would call itself: {}", circle.join(" -> "));
            return Err(Error::new(Class::CYCLIC_FUNCTION_REFERENCE, message));
        }
        let Some(FunctionEntry { id, definition, .. }) = self.find_function(name).await? else { return Ok(None) };
        if within.len() >= MOST_NESTED {
            let message = format!("functions and views are nested more than {MOST_NESTED} deep");
            return Err(
                Error::new(Class::VIEW_EXCEED_MAX_NESTED_DEPTH, message).with_help("write fewer and larger ones")
            );
        }
        let context = self.env.spark.under(Zone::parse(&definition.time_zone)?, definition.is_ansi);
        let scope = StoredQuery::new(self, id.stored_database(&definition.database), [within, &[marker(&id)]].concat());
        // What it reads may have become a view that reads a table, or the reverse.
        let declaration = FunctionDeclaration { reads_tables: None, ..definition.declaration()? };
        let function = scope.analyzer(context).function(id.parts().into(), &declaration).await;
        function.map(Some).map_err(|error| error.context(format!("the function {id}")))
    }

    /// Checks a function that the catalog is to store under this name: any session must be able to call it.
    pub async fn storable_function(&self, id: &TableId, declared: &FunctionDeclaration) -> Result<FunctionDefinition> {
        let scope = StoredQuery::new(self, self.database.clone(), vec![marker(id)]).of_its_author();
        let checked = scope.analyzer(self.env.spark).function(id.parts().into(), declared).await;
        let function = match (checked, self.analyzer().reads_definitions(declared).await) {
            (_, Ok(true)) => return Err(temporary_part("a variable or a temporary function")),
            (Err(error), Ok(false)) if error.condition() == Class::UNRESOLVED_ROUTINE => {
                return Err(temporary_part("a function of this session"));
            }
            (checked, _) => checked?,
        };
        let FunctionDeclaration { parameters, returns, body, comment, is_deterministic, reads_tables } =
            function.declaration;
        let result = match returns {
            Returns::Value(Some(data_type)) => FunctionResult::Value(data_type),
            Returns::Table(Some(columns)) => FunctionResult::Table(columns),
            _ => return Err(Error::internal("a function has no type")),
        };
        Ok(FunctionDefinition {
            parameters,
            result,
            text: body.text,
            database: id.stored_form_of(&self.database),
            time_zone: self.env.settings.time_zone().to_owned(),
            is_ansi: self.env.spark.is_ansi(),
            comment,
            is_deterministic,
            reads_tables,
        })
    }
}

//! CREATE and DROP of SQL functions: those of the session, and those that the catalog keeps.

use std::sync::Arc;

use siltstone_plan::{CreateFunction, CreateMode, TableName};
use siltstone_rules::alter::IfMissing;
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, Result};

use crate::catalog::FunctionEntry;
use crate::change::Change;
use crate::plan::Plan;
use crate::resolve::Resolver;
use crate::statement::SessionCore;

pub(super) async fn create_temporary(
    session: &SessionCore,
    resolver: &Resolver,
    create: &CreateFunction,
) -> Result<()> {
    let (name, replaces) = (fold(&create.name.name), create.mode == CreateMode::CreateOrReplace);
    if is_not_in_sql(resolver, &name) {
        let class = if replaces { Class::USER_DEFINED_FUNCTIONS } else { Class::ROUTINE_ALREADY_EXISTS };
        return Err(Error::new(class, format!("there is a function {name} already, which is not written in SQL"))
            .with_help("give yours another name"));
    }
    let function = resolver.analyzer().function(vec![name.clone()], &create.declaration).await?;
    let mut state = session.state();
    if !replaces && state.definitions.functions.contains_key(&name) {
        return Err(taken(&create.name));
    }
    Arc::make_mut(&mut state.definitions).functions.insert(name, Arc::new(function));
    Ok(())
}

pub(super) fn drop_temporary(
    session: &SessionCore,
    resolver: &Resolver,
    name: &TableName,
    if_missing: IfMissing,
) -> Result<()> {
    let (key, mut state) = (fold(&name.name), session.state());
    let was_in_sql = Arc::make_mut(&mut state.definitions).functions.remove(&key).is_some();
    match was_in_sql || Arc::make_mut(&mut state.functions).forget(&key) {
        false if is_not_in_sql(resolver, &key) => {
            Err(Error::new(Class::INVALID_SQL_SYNTAX, format!("{name} is built in, and cannot be dropped")))
        }
        false if if_missing == IfMissing::Refuse => Err(missing(name, Class::ROUTINE_NOT_FOUND)),
        _ => Ok(()),
    }
}

pub(super) async fn plan_create(resolver: &Resolver, create: &CreateFunction) -> Result<Change> {
    const OPERATION: &str = "CREATE FUNCTION";
    let id = resolver.table_id(&create.name)?;
    resolver.database(&id.database_name()).await?;
    let definition = resolver.storable_function(&id, &create.declaration).await?;
    let old = match (resolver.find_function(&create.name).await?, create.mode) {
        (Some(_), CreateMode::CreateIfNotExists) => {
            return Ok(Change::nothing(&id.to_string(), OPERATION, "the name is taken"));
        }
        (Some(_), CreateMode::Create) => return Err(taken(&create.name)),
        (old, _) => old,
    };
    let effect = format!("the function is {}", if old.is_some() { "replaced" } else { "created" });
    let warning = is_not_in_sql(resolver, &id.name).then(|| {
        format!("{0} is also a built-in function, so this one is called only as {1}.{0}", id.name, id.database)
    });
    let plan = Plan::new(&id.to_string(), OPERATION).with_effect(effect);
    Ok(exchange(plan, old, Some(FunctionEntry { id, revision: None, definition })).with_warning(warning))
}

pub(super) async fn plan_drop(resolver: &Resolver, name: &TableName, if_missing: IfMissing) -> Result<Change> {
    const OPERATION: &str = "DROP FUNCTION";
    match (resolver.find_function(name).await?, if_missing) {
        (Some(function), _) => {
            let plan = Plan::new(&function.id.to_string(), OPERATION).with_effect("the function is dropped");
            Ok(exchange(plan, Some(function), None))
        }
        (None, IfMissing::Ignore) => Ok(Change::nothing(&name.to_string(), OPERATION, "there is no such function")),
        (None, IfMissing::Refuse) => Err(missing(name, Class::UNRESOLVED_ROUTINE)),
    }
}

fn exchange(plan: Plan, old: Option<FunctionEntry>, new: Option<FunctionEntry>) -> Change {
    Change::without_version(plan, move |commits| async move {
        let Some(function) = old.as_ref().or(new.as_ref()) else { return Ok(()) };
        commits.catalogs.of(&function.id)?.exchange_function(old.as_ref(), new.as_ref(), commits.env.durability()).await
    })
}

fn is_not_in_sql(resolver: &Resolver, name: &str) -> bool {
    resolver.env.functions.names().contains(&name)
}

fn taken(name: &TableName) -> Error {
    Error::new(Class::ROUTINE_ALREADY_EXISTS, format!("there is a function {name} already"))
        .with_help("use CREATE OR REPLACE, or another name")
}

fn missing(name: &TableName, class: Class) -> Error {
    Error::new(class, format!("there is no function {name}"))
        .with_help("SHOW USER FUNCTIONS lists them, and DROP needs the word TEMPORARY for one of the session")
}

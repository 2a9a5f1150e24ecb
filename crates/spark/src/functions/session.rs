//! What a query can learn of its session.

use siltstone_plan::SESSION_CATALOG;

use super::{Body, Function};
use crate::errors::not_supported;
use crate::expression::Typed;

/// The release of Spark whose answers these are.
pub const SPARK_VERSION: &str = "4.1.1";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("current_catalog").body(Body::OfDatabase(|database| {
            Ok(Typed::string(database.catalog.as_deref().unwrap_or(SESSION_CATALOG)))
        })),
        Function::named("current_database").alias("current_schema").body(Body::OfDatabase(|database| {
            match database.name.as_str() {
                "" => Err(not_supported("current_database outside a query")),
                name => Ok(Typed::string(name)),
            }
        })),
        Function::named("current_timezone").planned_by(|call| Ok(Typed::string(&call.zone().to_string()))),
        Function::named("current_user").alias("user").alias("session_user").planned_by(|_| Ok(Typed::string(&user()))),
        Function::named("version")
            .planned_by(|_| Ok(Typed::string(&format!("{SPARK_VERSION} siltstone-{}", env!("CARGO_PKG_VERSION"))))),
    ]
}

/// Who runs this process.
fn user() -> String {
    let named =
        ["SPARK_USER", "USER", "LOGNAME", "USERNAME"].into_iter().find_map(|variable| std::env::var(variable).ok());
    named.unwrap_or_else(|| "unknown".to_owned())
}

//! `spark.catalog`

use siltstone::DataFrame;
use siltstone_rules::Result;

use crate::errors::unsupported;
use crate::proto;
use crate::session::ClientSession;

pub(crate) async fn run(_: &ClientSession, _: &proto::Catalog) -> Result<DataFrame> {
    Err(unsupported("spark.catalog"))
}

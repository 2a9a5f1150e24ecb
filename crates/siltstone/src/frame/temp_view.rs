//! A DataFrame under a name that SQL can read.

use siltstone_plan::{CreateMode, ViewScope};
use siltstone_rules::Result;

use super::DataFrame;
use crate::commands::views;

impl DataFrame {
    /// Makes the rows a temporary view. A global one is read as `global_temp.name`, by all the sessions of a server.
    pub fn create_temp_view(&self, name: &str, is_global: bool, replaces: bool) -> Result<()> {
        let scope = if is_global { ViewScope::Global } else { ViewScope::Session };
        let mode = if replaces { CreateMode::CreateOrReplace } else { CreateMode::Create };
        views::register(&self.session.0, name, scope, mode, self.rows.clone())
    }
}

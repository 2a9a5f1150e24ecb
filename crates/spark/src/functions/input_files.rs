//! `input_file_name` and its kin. The analyzer answers them where the rows of a query are at hand, and nothing else can.

use super::Function;
use crate::errors::not_supported;

pub(super) fn functions() -> Vec<Function> {
    let declared = |name| {
        Function::named(name).planned_by(|call| {
            Err(not_supported(format!("{} in this place", call.name))
                .with_help("compute it as a column of a query first"))
        })
    };
    ["input_file_name", "input_file_block_start", "input_file_block_length"].map(declared).into()
}

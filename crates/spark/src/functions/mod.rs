//! The registry of functions. Each is declared once, in its topic's list; one that is in no list is refused by name.
//!
//! A name that starts with `#` is a step of another function, declared so that its kernel can travel to a cluster.

pub(crate) mod aggregates;
mod array_sets;
mod arrays;
pub(crate) mod bounded;
mod buckets;
mod call;
mod casing;
mod charsets;
mod ciphers;
mod collations;
mod concatenation;
pub(crate) mod conditional;
mod csv;
mod dates;
mod distinct_counts;
mod encodings;
mod exact_sum;
pub(crate) mod fold;
mod formatted;
mod frame_counts;
pub(crate) mod framewise;
mod function;
mod gathered;
pub(crate) mod generators;
mod grouped_folds;
mod hashes;
pub(crate) mod higher_order;
mod indexing;
mod input_files;
mod interpreted;
mod java_pattern;
mod java_random;
mod java_regex;
mod json;
mod json_columns;
mod json_parts;
mod kept_values;
mod lambda_items;
mod lambda_results;
mod like;
mod listings;
mod manual;
mod maps;
mod math;
mod moments;
mod number_text;
mod operators;
mod patterns;
mod percentiles;
pub(crate) mod positional;
mod quantile_summary;
pub(crate) mod random;
mod record_options;
mod rounding;
mod rows;
mod run_pattern;
mod running_sum;
mod sequences;
mod session;
mod statistics;
mod strings;
mod substrings;
pub(crate) mod sums;

mod time_text;
mod time_windows;
mod times_of_day;
mod timestamps;
mod urls;
mod variants;
mod words;
mod xml;
mod xorshift;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

pub(crate) use arrays::field_of_each;
pub(crate) use call::Call;
pub(crate) use function::Body;
use function::MANY;
pub use function::{Function, Signature};
pub use interpreted::Interpreter;
pub use manual::Description;

pub use session::SPARK_VERSION;
use siltstone_plan::Code;

use siltstone_rules::names::did_you_mean;
use siltstone_rules::{Class, Error, Result};

use crate::expression::{Builder, Typed};

static BUILT_IN: LazyLock<BTreeMap<String, Arc<Function>>> = LazyLock::new(|| {
    let topics = [
        aggregates::functions(),
        array_sets::functions(),
        arrays::functions(),
        buckets::functions(),
        casing::functions(),
        charsets::functions(),
        ciphers::functions(),
        collations::functions(),
        concatenation::functions(),
        conditional::functions(),
        csv::functions(),
        dates::functions(),
        distinct_counts::functions(),
        encodings::functions(),
        formatted::functions(),
        gathered::functions(),
        generators::functions(),
        hashes::functions(),
        higher_order::functions(),
        indexing::functions(),
        input_files::functions(),
        json::functions(),
        json_parts::functions(),
        like::functions(),
        maps::functions(),
        math::functions(),
        number_text::functions(),
        operators::functions(),
        patterns::functions(),
        percentiles::functions(),
        positional::functions(),
        random::functions(),
        rounding::functions(),
        sequences::functions(),
        session::functions(),
        statistics::functions(),
        strings::functions(),
        substrings::functions(),
        sums::functions(),
        time_text::functions(),
        time_windows::functions(),
        times_of_day::functions(),
        timestamps::functions(),
        urls::functions(),
        variants::functions(),
        words::functions(),
        xml::functions(),
    ];
    let structure = Function::named("struct").arguments(0..=MANY).body(Body::Struct);
    topics.into_iter().flatten().chain([structure]).flat_map(by_each_name).collect()
});

fn by_each_name(function: Function) -> Vec<(String, Arc<Function>)> {
    let function = Arc::new(function);
    function.declared.names.iter().map(|name| (name.clone(), function.clone())).collect()
}

/// Spark's functions, and those that a user has added.
#[derive(Clone, Default)]
pub struct Registry {
    added: BTreeMap<String, Arc<Function>>,
    defined: BTreeMap<String, Arc<Code>>,
    interpreter: Option<Arc<dyn Interpreter>>,
}

impl Registry {
    /// For the expressions that a table stores, which other engines must be able to compute.
    pub(crate) fn built_in() -> &'static Self {
        static ALONE: Registry = Registry { added: BTreeMap::new(), defined: BTreeMap::new(), interpreter: None };
        &ALONE
    }

    /// Refuses a name that is taken: a table's own expressions would go on meaning the other function.
    pub fn add(&mut self, function: Function) -> Result<()> {
        if let Some(name) = function.declared.names.iter().find(|name| self.get(name).is_some()) {
            return Err(Error::new(Class::ROUTINE_ALREADY_EXISTS, format!("there is a function {name} already"))
                .with_help("give yours another name"));
        }
        self.added.extend(by_each_name(function));
        Ok(())
    }

    /// By its name in lower case.
    pub(crate) fn get(&self, name: &str) -> Option<&Function> {
        BUILT_IN.get(name).or_else(|| self.added.get(name)).map(Arc::as_ref)
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Function> {
        self.get(name).ok_or_else(|| {
            let message = format!("Siltstone has no function {name}{}", did_you_mean(name, self.names()));
            Error::new(Class::UNRESOLVED_ROUTINE, message).with_help("docs/functions.md lists the functions")
        })
    }
}

/// Calls one of Spark's functions of single rows.
pub(crate) fn apply(builder: Builder, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    Registry::built_in().find(name)?.apply(builder, name, arguments, None)
}

fn wrong_count(message: String) -> Error {
    Error::new(Class::WRONG_NUM_ARGS__WITHOUT_SUGGESTION, message)
}
